"""What is left of a run on disk: the journal says what it did, and the files say what still holds."""

from dataclasses import dataclass
from pathlib import Path

from ...schemas.results import FileState
from . import disk
from .change import FileChange
from .disk import Transition, file_errors
from .history import next_to_redo, next_to_undo
from .journal import Entry, Journal, reading
from .moved_files import moved_files
from .net_changes import file_change, own_chains
from .planning import followed
from .work import as_left, file_undos, inverted, is_undone


@dataclass(frozen=True)
class Standing:
    changes: list[FileChange]
    """What is on disk. Each diff ends at the file as it is now, and leaves out everyone else's edits."""
    absent: dict[str, FileState]
    """The run's other files."""
    moved: dict[str, str]
    """Each moved file's first path, by its last."""
    is_undone: bool
    can_undo: bool
    can_redo: bool


def standing(root: Path, run: str) -> Standing:
    with reading(root) as journal, file_errors(root):
        entries = journal.entries(run)
        work = as_left(entries)
        taken_back = _taken_back(entries)
        found = {
            path: taken_back.get(path) or _on_disk(journal, entries[-1], path, links)
            for path, links in inverted(own_chains(work)).items()
        }
        to_redo = next_to_redo(journal)
        return Standing(
            changes=[each for each in found.values() if isinstance(each, FileChange)],
            absent={path: each for path, each in found.items() if not isinstance(each, FileChange)},
            moved=moved_files(work),
            is_undone=is_undone(entries),
            can_undo=next_to_undo(journal) == run,
            can_redo=to_redo is not None and to_redo.run == run,
        )


def _taken_back(entries: list[Entry]) -> dict[str, FileState]:
    if is_undone(entries):
        stayed = entries[-1].conflicts
        return {path: "kept" if path in stayed else "undone" for path in own_chains(as_left(entries))}
    return {move.path: "undone" for entry in file_undos(entries) for move in entry.transitions}


def _on_disk(journal: Journal, last: Entry, path: str, way_back: list[Transition]) -> FileChange | FileState:
    """The run's change is what an undo would take out of the file now."""
    now = disk.version(journal.root, path)
    without, is_whole = followed(journal, now, way_back, may_merge=True)
    if is_whole and without != now:
        return file_change(journal, Transition(path, without, now))
    if last.kind in ("redo", "rewind") and path in last.conflicts:
        return "kept"
    return "reverted" if is_whole else "changed"
