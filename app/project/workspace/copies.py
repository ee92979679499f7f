"""Plain copies of the versions that undo cannot put in place, because the user's own work may be there."""

import shutil
import time
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from ...core.storage import write_private
from .disk import Transition, Version, file_errors
from .disk import version as version_at
from .journal import Journal

_KEPT_SECONDS = 30 * 24 * 3600


def copies_folder(journal: Journal, run: str) -> Path:
    return journal.file.with_name("removed") / run


def write_copy(journal: Journal, run: str, path: str, version: Version) -> None:
    """A file's first version goes in `before`, and later ones in `before-2` and so on."""
    if version.is_link:
        return
    path = "/".join("outside" if part == ".." else part for part in path.split("/"))
    for number in count(1):
        folder = copies_folder(journal, run) / ("before" if number == 1 else f"before-{number}")
        if version_at(folder, path) == version:
            return
        if not (folder / path).exists():
            break
    write_private(folder / path, b"")
    with file_errors(folder), journal.open(version) as source, (folder / path).open("wb") as copy:
        shutil.copyfileobj(source, copy)


def set_aside(journal: Journal, run: str, moves: Iterable[Transition]) -> None:
    """Keeps what the files held before these changes."""
    for move in moves:
        if move.before:
            write_copy(journal, run, move.path, move.before)


def drop_old_copies(journal: Journal) -> None:
    """They go once they are 30 days old, and the journal has forgotten their run."""
    runs = set(journal.runs())
    for folder in copies_folder(journal, "").glob("*"):
        if folder.name not in runs and folder.stat().st_mtime < time.time() - _KEPT_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)
