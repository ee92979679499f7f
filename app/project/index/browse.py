"""Listing, finding and grepping files, as short text for a model. Whatever is cut says how to go on."""

import difflib
import os
import posixpath
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from itertools import islice, product
from pathlib import Path

from ...core.errors import ToolError
from ...core.scope import check_cancelled
from ..ignore import is_ignored, is_secret, walk
from ..workspace.paths import confine
from .grep import LinePattern
from .sources import Skipped, read_source

MAX_PATHS = 100
MAX_MATCHES = 50
MAX_FILE_MATCHES = 10
"""When a folder is searched, so that one file cannot crowd out the others."""
SEARCH_SECONDS = 20.0
_NAMED_FILES = 8
_MAX_GLOBS = 64


def list_folder(root: Path, name: str) -> str:
    """Every file below a folder if they are few; otherwise its own files and subfolders."""
    folder = _visible(root, name)
    if (root / folder).is_file():
        return folder
    files = list(islice(walk(root, folder), MAX_PATHS + 1))
    if len(files) <= MAX_PATHS:
        return "\n".join(files) or f"{folder} has no files, or only ignored ones."
    prefix = "" if folder == "." else f"{folder}/"
    with os.scandir(root / folder) as entries:
        paths = sorted((not entry.is_dir(), prefix + entry.name) for entry in entries)
    visible = (path if is_file else f"{path}/" for is_file, path in paths if not is_ignored(root, path))
    shown = list(islice(visible, MAX_PATHS + 1))
    if len(shown) > MAX_PATHS:
        return "\n".join([*shown[:-1], f"(there are more; use find_files with a pattern such as {prefix}a*)"])
    return "\n".join([*shown, "(list a subfolder to see its files)"])


def find(root: Path, pattern: str) -> str:
    wanted = pattern.strip().replace("\\", "/").removeprefix(f"{root.as_posix()}/").removeprefix("./").lower()
    if not wanted:
        raise ToolError("Give a pattern: a glob such as *.py, or part of a name.")
    matches = _matcher(wanted)
    files = _Timed(walk(root))
    found = [path for path in files if matches(path.lower())]
    found.sort(key=lambda path: (wanted not in posixpath.basename(path).lower(), path.count("/"), path))
    lines = found[:MAX_PATHS] or [f"No file matches {pattern}."]
    if len(found) > MAX_PATHS:
        lines.append(f"({len(found) - MAX_PATHS} more files; narrow the pattern, or start it with a folder)")
    return "\n".join(lines + files.notes("use list_files to go down from there"))


def grep(root: Path, text: str, name: str) -> str:
    pattern, path = LinePattern.parse(text), _visible(root, name)
    is_file = (root / path).is_file()
    files = _Timed(iter([path]) if is_file else walk(root, path))
    lines: list[str] = []
    unshown: Counter[str] = Counter()
    unread = []
    for file in files:
        try:
            matches = list(pattern.lines_of(read_source(root, file), files.deadline))
        except Skipped as reason:
            unread += [f"{file}: {reason}"] if is_file or str(reason) != "binary" else []
            continue
        room = MAX_MATCHES if is_file else min(MAX_FILE_MATCHES, MAX_MATCHES - len(lines))
        lines += [f"{file}:{number}:{line}" for number, line in matches[:room]]
        if is_file and matches[room:]:
            rest = f"narrow the pattern, or read_file from start_line={matches[room][0]}"
            lines.append(f"({len(matches) - room} more matches; {rest})")
        elif matches[room:]:
            unshown[file] = len(matches) - room
    notes = _grep_notes(pattern, unshown, unread) + files.notes("grep a smaller folder")
    return "\n".join((lines or ["No matches."]) + notes)


def _grep_notes(pattern: LinePattern, unshown: Counter[str], unread: list[str]) -> list[str]:
    notes = []
    if unshown:
        files = _some([f"{file} ({count})" for file, count in unshown.most_common()])
        notes.append(f"({unshown.total()} more matches in {files}; grep one path, or narrow the pattern)")
    if unread:
        notes.append(f"(not searched: {_some(unread)})")
    if pattern.expression is None:
        notes.append("(the pattern is no usable regex, so it was searched for as plain text)")
    return notes


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED_FILES} other files" if len(names) > _NAMED_FILES else ""
    return ", ".join(names[:_NAMED_FILES]) + more


class _Timed:
    """Files, until the time for one search is up."""

    def __init__(self, paths: Iterator[str]) -> None:
        self._paths = paths
        self._stopped_at: str | None = None
        self.deadline = time.monotonic() + SEARCH_SECONDS

    def __iter__(self) -> Iterator[str]:
        for path in self._paths:
            check_cancelled()
            yield path
            if time.monotonic() > self.deadline:
                self._stopped_at = path
                return

    def notes(self, advice: str) -> list[str]:
        return [f"(time ran out in {self._stopped_at}; {advice})"] if self._stopped_at else []


def _matcher(wanted: str) -> Callable[[str], bool]:
    """A glob may match at any depth. Brackets may also be meant as they stand, as in `[id].tsx`."""
    pieces = re.split(r"(\*\*/|\{[^{}]*,[^{}]*\})", wanted)
    choices = [
        [piece] if number % 2 == 0 else ["", "*/"] if piece == "**/" else piece[1:-1].split(",")
        for number, piece in enumerate(pieces)
    ]
    globs = ["".join(choice) for choice in islice(product(*choices), _MAX_GLOBS + 1)]
    if len(globs) > _MAX_GLOBS:
        raise ToolError("That glob has too many alternatives. Use a simpler one.")
    globs += [glob.replace("[", "[[]") for glob in globs if "[" in glob]
    if "/" not in wanted:
        return lambda path: (
            wanted in path or any(fnmatchcase(posixpath.basename(path), glob) for glob in globs)
        )
    return lambda path: (
        wanted in path or any(fnmatchcase(f"/{path}", f"*/{glob.lstrip('/')}") for glob in globs)
    )


def _visible(root: Path, name: str) -> str:
    path = confine(root, name.strip() or ".")
    if is_secret(name) or is_secret(path):
        raise ToolError(f"{name} may hold secrets, so it is not searched.")
    if not (os.path.isfile(root / path) or os.path.isdir(root / path)):  # noqa: PTH112, PTH113
        close = difflib.get_close_matches(path, list(islice(walk(root), 2000)), n=1, cutoff=0.7)
        raise ToolError(f"{name} does not exist. " + (f"Is it {close[0]}?" if close else "Try find_files."))
    if is_ignored(root, path):
        raise ToolError(f"{name} is ignored, so it is not searched. read_file can read a file there.")
    return path
