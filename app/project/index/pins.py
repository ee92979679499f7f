"""`@path` in a task: the files, or lines, that the user wants shown."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

from ...core.errors import ToolError
from ...core.images import is_image
from ...core.scope import notify
from ..ignore import is_secret, walk
from ..workspace.paths import confine

MAX_FOLDER_FILES = 20
_MOST_LISTED = 20
_PIN = re.compile(r"""(?<![\w@.])@(?:"([^"\n]+)"|([^\s"`@:,;?!]+))(?::(\d{1,9})(?:-(\d{1,9}))?)?""")
_FILE_LIKE = re.compile(r"/.*\.\w+$|^\.\w")


@dataclass(frozen=True)
class Pin:
    path: str
    lines: tuple[int, int] | None = None


def pins_in(root: Path, task: str) -> list[Pin]:
    """A decorator or a user's name also starts with `@`; it names no file, and is passed over in silence."""
    paths = cache(lambda: list(walk(root)))
    pins = (Pin(path, pin.lines) for pin in written_pins(task) for path in _files(root, pin.path, paths))
    return list(dict.fromkeys(pins))


def written_pins(task: str) -> Iterator[Pin]:
    """The pins as the user wrote them. They need not name a file."""
    for quoted, bare, first, last in _PIN.findall(task.encode(errors="replace").decode().replace("\0", " ")):
        if name := quoted or re.sub(r"('s)?[.')\]}>]*$", "", bare):
            yield Pin(name.replace("\\", "/"), (int(first), int(last or first)) if first else None)


def _files(root: Path, name: str, paths: Callable[[], list[str]]) -> Iterator[str]:
    if is_image(name):  # `services.attachments` shows it.
        return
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
        known = [found for found in paths() if found.endswith(f"/{name}")]
        if len(known) == 1:
            yield known[0]
        elif known:
            notify(f"@{name} is not pinned: it could be {' or '.join(sorted(known)[:_MOST_LISTED])}.")
        elif _FILE_LIKE.search(name):
            notify(f"@{name} is not pinned: there is no such file.")
