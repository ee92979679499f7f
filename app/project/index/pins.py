"""`@path` in a task: the files, or lines, that the user wants shown."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from ...core.errors import ToolError
from ...core.images import is_image
from ...core.scope import notify
from ...core.unspaced import SPACED_LETTER, UNSPACED
from ..file_names import FileNames
from ..ignore import is_secret, walk
from ..workspace.paths import confine

MAX_FOLDER_FILES = 20
_MOST_LISTED = 20
_PIN = re.compile(
    rf"(?<!{SPACED_LETTER})(?<![@.])[@\uff20]"
    r"""(?:"([^"\n]+)"|([^\s"`@\uff20:,;?!]+))(?::(\d{1,9})(?:-(\d{1,9}))?)?"""
)
_PROSE = re.compile(rf"[{UNSPACED}\u2014-\u2026\u3001-\u301f\u30fb\uff01-\uff65]")
"""A letter or a punctuation mark that may follow a path with no space between."""
_LONGEST_NAME = 250
_FILE_LIKE = re.compile(r"/.*\.\w+$|^\.\w")


@dataclass(frozen=True)
class Pin:
    path: str
    lines: tuple[int, int] | None = None


def pins_in(root: Path, task: str) -> list[Pin]:
    """A decorator or a user's name also starts with `@`; it names no file, and is passed over in silence."""
    names = FileNames(root)
    pins = (Pin(path, pin.lines) for pin in written_pins(root, task) for path in _files(names, pin.path))
    return list(dict.fromkeys(pins))


def written_pins(root: Path, task: str) -> Iterator[Pin]:
    """The pins as the user wrote them. They need not name a file."""
    names = FileNames(root)
    for quoted, bare, first, last in _PIN.findall(task.encode(errors="replace").decode().replace("\0", " ")):
        word = (quoted or bare).replace("\\", "/")
        name = word if quoted else _without_prose(names, word)
        lines = (int(first), int(last or first)) if first and name == word else None
        if name:
            yield Pin(names.respelled(name), lines)


def _without_prose(names: FileNames, word: str) -> str:
    """The longest start that names a file. Failing that, the first that looks like a file, or a folder."""
    ends = [*(each.start() for each in _PROSE.finditer(word, 1, _LONGEST_NAME)), len(word)]
    starts = [re.sub(r"('s)?[.')\]}>]*$", "", word[:end]) for end in ends]
    if len(starts) == 1:
        return starts[0]
    guesses = chain(
        (each for each in reversed(starts) if names.at(each)),
        (each for each in reversed(starts) if names.ending_in(each)),
        (each for each in starts if re.search(r"\.[A-Za-z]\w*$", each, re.ASCII)),
        (each for each in reversed(starts) if "/" in each and os.path.isdir(names.root / each)),  # noqa: PTH112
    )
    return next(guesses, starts[-1])


def _files(names: FileNames, name: str) -> Iterator[str]:
    if is_image(name):  # `services.attachments` shows it.
        return
    root = names.root
    try:
        path = confine(root, name)
    except ToolError as error:
        notify(f"@{name} is not pinned: {error}")
        return
    if os.path.isfile(root / path):  # noqa: PTH113 - Path's own test raises on a name that is too long
        if is_secret(name) or is_secret(path):
            notify(f"@{name} is not pinned: it may hold secrets.")
        else:
            yield path
    elif os.path.isdir(root / path) and "/" in name:  # noqa: PTH112
        files = list(islice(walk(root, path), MAX_FOLDER_FILES + 1))
        if len(files) > MAX_FOLDER_FILES:
            notify(f"@{name} is not pinned: it has over {MAX_FOLDER_FILES} files. Pin those that matter.")
        else:
            yield from files
    else:
        known = names.ending_in(name)
        if len(known) == 1:
            yield known[0]
        elif known:
            notify(f"@{name} is not pinned: it could be {' or '.join(sorted(known)[:_MOST_LISTED])}.")
        elif _FILE_LIKE.search(name):
            notify(f"@{name} is not pinned: there is no such file.")
