"""Plain copies of the files that changed while a command ran.

Nothing tells a command's writes from what the user saved meanwhile, so neither version may be lost.
"""

import shutil
from collections.abc import Collection
from pathlib import Path

from ...core.storage import write_private
from .journal import Journal


def copies_folder(journal: Journal, run: str) -> Path:
    return journal.file.with_name("removed") / run


def set_aside(journal: Journal, run: str, paths: Collection[str]) -> None:
    for entry in journal.entries(run):
        for move in entry.transitions if entry.kind == "command" else ():
            copy = copies_folder(journal, run) / str(entry.id) / move.path
            if move.after and move.path in paths and not copy.exists():
                write_private(copy, journal.load(move.after))


def set_aside_originals(journal: Journal, run: str, paths: Collection[str]) -> None:
    """For files that are left as a command may have changed them."""
    for entry in journal.entries(run):
        for move in entry.transitions:
            copy = copies_folder(journal, run) / "before" / move.path
            if move.before and move.path in paths and not copy.exists():
                write_private(copy, journal.load(move.before))


def drop_old_copies(journal: Journal) -> None:
    """They go when the journal forgets their run."""
    runs = set(journal.runs())
    for folder in copies_folder(journal, "").glob("*"):
        if folder.name not in runs:
            shutil.rmtree(folder, ignore_errors=True)
