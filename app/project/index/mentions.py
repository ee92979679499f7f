"""What a query names outright: files, modules, definitions and traceback frames."""

import math
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from .refresh import stem
from .store import Store
from .words import title_of

_PATH = re.compile(r"[\w.\\/-]+")
_NAME = re.compile(r"[^\W\d]\w*(?:(?:\.|::)[^\W\d]\w*)*")
_FRAME = re.compile(r'File "([^"\n]+)", line (\d+)|(?<![\w./\\-])([\w./\\-]+\.\w+):(\d+)')
_CODE_SPAN = re.compile(r"`[^`\n]+`")
_LOOKS_LIKE_CODE = re.compile(r"_|\.|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}")
_MOST_NAMESAKES = 20
"""A name that more files than this share points at none of them."""


@dataclass(frozen=True)
class Place:
    """A line that a query points at, and how surely, from 0 to about 1."""

    file: int
    line: int
    weight: float


def _files_at(store: Store, path: str) -> list[int]:
    """The files that share the longest ending with a path, which may come from another machine."""
    wanted = path.replace("\\", "/").split("/")
    rows = store.db.execute("SELECT id, path FROM files WHERE stem = ?", (stem("/".join(wanted)),))
    return _longest_ending(wanted, {file: known.split("/") for file, known in rows})


def named_files(store: Store, query: str) -> dict[int, float]:
    """Files named by path or as a dotted module."""
    weights: dict[int, float] = defaultdict(float)
    for word in {word.strip(".") for word in _PATH.findall(query)}:
        found = (_files_at(store, word) or _modules(store, word)) if re.search(r"[./\\]", word) else []
        for file in found:
            weights[file] = max(weights[file], 1 / len(found))
    return weights


def frames_in(query: str) -> list[tuple[str, int]]:
    """(path, line) as Python and most other tools print them."""
    found = ((match[1] or match[3], match[2] or match[4]) for match in _FRAME.finditer(query))
    return [(path, int(line)) for path, line in found if len(line) < 10]


def frame_places(store: Store, frames: Iterable[tuple[str, int]]) -> list[Place]:
    """The last frame counts most."""
    known = [(found[0], line) for path, line in frames if len(found := _files_at(store, path)) == 1]
    return [Place(file, line, 1 / depth) for depth, (file, line) in enumerate(reversed(known), 1)]


def named_definitions(store: Store, query: str) -> dict[str, list[Place]]:
    """For each name in the query, where it is defined."""
    in_title = set(_NAME.findall(title_of(query)))
    quoted = set(_NAME.findall(" ".join(_CODE_SPAN.findall(query))))
    called = set(re.findall(r"\b(\w+)\(", query))
    places: dict[str, list[Place]] = {}
    for dotted in sorted(set(_NAME.findall(query))):
        pieces = dotted.replace("::", ".").split(".")
        is_code = dotted in quoted or dotted in called or _LOOKS_LIKE_CODE.search(dotted.replace("::", "."))
        weight = (1 if is_code else 0.5 if dotted[0].isupper() else 0.15) * (2 if dotted in in_title else 1)
        for end in range(1, len(pieces) + 1):
            name, found = _definitions(store, pieces[:end], weight)
            if found and (name not in places or found[0].weight > places[name][0].weight):
                places[name] = found
    return places


def _definitions(store: Store, pieces: list[str], weight: float) -> tuple[str, list[Place]]:
    select = "SELECT file, symbol, start_line FROM definitions WHERE name = ?"
    rows = store.db.execute(select, pieces[-1:]).fetchall()
    qualified = ".".join(pieces[-2:])
    exact = [row for row in rows if f".{row[1]}".endswith(f".{qualified}")]
    files = len({file for file, _, _ in exact or rows})
    if not 0 < files <= _MOST_NAMESAKES:
        return qualified, []
    places = [Place(file, line, weight / math.sqrt(files) / 2) for file, _, line in exact or rows]
    return qualified if exact else pieces[-1], places


def _modules(store: Store, dotted: str) -> list[int]:
    """The longest start of `a.b.c.Name` that is a module, given with its package."""
    pieces = re.split(r"[./\\]", dotted)[:20]
    for end in range(len(pieces), 1, -1):
        rows = store.db.execute("SELECT id, path FROM files WHERE stem = ?", (pieces[end - 1],))
        modules = {file: _module_parts(path) for file, path in rows}
        in_package = {file: parts for file, parts in modules.items() if parts[-2:] == pieces[end - 2 : end]}
        if found := _longest_ending(pieces[:end], in_package):
            return found
    return []


def _module_parts(path: str) -> list[str]:
    return posixpath.splitext(path)[0].removesuffix("/__init__").split("/")


def _longest_ending(wanted: list[str], files: dict[int, list[str]]) -> list[int]:
    """The files whose paths share the most last parts with `wanted`. A path that is matched whole wins."""
    shared = {
        file: (len(posixpath.commonprefix([wanted[::-1], parts[::-1]])), wanted[-len(parts) :] == parts)
        for file, parts in files.items()
    }
    best = max(shared.values(), default=(0, False))
    found = [file for file in shared if shared[file] == best]
    return found if best[0] and len(found) <= _MOST_NAMESAKES else []
