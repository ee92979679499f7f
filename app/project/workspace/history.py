"""Taking a run's changes back and applying them again, without touching what anyone else has changed."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from ...core.errors import ToolError
from . import disk
from .commands import foreground_trace
from .copies import copies_folder, set_aside
from .disk import file_errors
from .head_moves import head_moves
from .journal import Entry, Journal, journal_file
from .packages import install_advice
from .planning import merged_with, plan_moves
from .traces import put_back_from_trace
from .transactions import carry_out_unrecorded, commit, locked, settled, take_back
from .work import Chains, chains, has_work, inverted, own_paths, sure, unsure_moves, worked

_RAN = ("command", "ignored", "check")
_COMMITS_STAY = "Undo moves no branch, so the commits stay."
_FILE_UNDONE, _FILE_REDONE = "undo:", "redo:"
"""Before a path, as the step of a rewind that the user asked for."""


@dataclass(frozen=True)
class Reverted:
    run_id: str
    files: list[str]
    conflicts: list[str]
    """Files that someone else has changed as well, in a way that cannot be merged. Their change was kept."""
    removed: list[str] = field(default_factory=list)
    """Those of `files` that are gone now."""
    copies: str = ""
    """The folder with earlier versions that could not be put in place, if there are any."""
    is_held: bool = False
    """Nothing was moved or recorded: there are conflicts, or the files were that way already."""
    moved_conversation: bool = False
    """The conversation went back, or forward again, with the files."""
    advice: str = ""
    """What did not move with the files: installed packages, and git's commits."""


def undo(root: Path, *, partial: bool = False) -> Reverted | None:
    """Take back the last run that changed files. None if there is none.

    It is whole or does nothing. With `partial` it does what it can, and the run counts as undone.
    """
    if not journal_file(root).exists():
        return None
    with locked(root) as journal:
        run = _last_run(journal)
        return restore(journal, run, partial=partial) if run else None


def redo(root: Path, *, partial: bool = False) -> Reverted | None:
    """Apply the run that was undone last. None if there is none."""
    if not journal_file(root).exists():
        return None
    with locked(root) as journal:
        run = _last_undone(journal)
        return reapply(journal, run, partial=partial) if run else None


def last_undone(root: Path) -> str | None:
    """The run that `redo` would apply."""
    with settled(root) as journal:
        return _last_undone(journal)


def last_run(root: Path) -> str | None:
    """The run that `undo` would take back."""
    with settled(root) as journal:
        return _last_run(journal)


def is_applied(root: Path, run: str) -> bool | None:
    """Whether a run's changes are on disk, as far as undo and redo go. None if it has none on record."""
    with settled(root) as journal:
        entries = journal.entries(run)
    return entries[-1].kind != "undo" if has_work(entries) else None


def restore(journal: Journal, run: str, *, partial: bool) -> Reverted:
    entries = journal.entries(run)
    if entries and entries[-1].kind == "undo":
        return _reverted(journal, entries[-1])
    entry, own = _undo_of(journal, run), own_paths(entries)
    # `git stash` leaves only the new files to take back. On record, the next undo would then skip this run.
    moves = [move for move in entry.transitions if move.path in own]
    is_stashed = len(moves) < len(own & set(_work(entries))) and not any(move.after for move in moves)
    # A build or a test run has often changed its output since. The sources must go back all the same.
    in_the_way = [path for path in entry.conflicts if path in own]
    if not chains(worked(entries)) or (not partial and (in_the_way or is_stashed)):
        return Reverted(run, [], in_the_way, copies=_copies(journal, run), is_held=True)
    by_commands = (move for each in entries if each.kind in _RAN for move in each.transitions)
    set_aside(journal, run, [move for move in by_commands if move.path in entry.conflicts])
    return _carry_out(journal, entry)


def restore_unrecorded(root: Path, run: str) -> Reverted:
    """For when the journal can be read, but not written."""
    with locked(root, settle=False) as journal, file_errors(root):
        if any(each.run == run for each in journal.pending()):
            put_back_from_trace(root, foreground_trace(journal))
        entry = _undo_of(journal, run)
        carry_out_unrecorded(journal, entry)
        return _reverted(journal, entry)


def _undo_of(journal: Journal, run: str) -> Entry:
    """A change that may be the user's save is left, and counts as a conflict."""
    entries = journal.entries(run)
    with file_errors(journal.root):
        unsure = unsure_moves(worked(entries))
        left = [move.path for move in unsure if disk.version(journal.root, move.path) != move.before]
    entry, work = Entry(run, "undo", conflicts=left), _work(entries)
    plan_moves(journal, entry, inverted(work))
    return entry


def restore_file(journal: Journal, run: str, path: str) -> Reverted:
    """It is a rewind, so the rest of the run can still be undone and redone as one.

    The user has named the file, so a change that may have been their own goes back too.
    """
    work = chains(worked(journal.entries(run)))
    if path not in work:
        raise ToolError(f"That task did not change {path}. It changed: {', '.join(work)}.")
    entry = Entry(run, "rewind", step=_FILE_UNDONE + path)
    plan_moves(journal, entry, inverted({path: work[path]}))
    if entry.conflicts or not entry.transitions:
        return Reverted(run, [], entry.conflicts, is_held=True)
    return _carry_out(journal, entry)


def undone_files(root: Path, run: str) -> list[str]:
    with settled(root) as journal:
        return [entry.transitions[0].path for entry in _file_undos(journal.entries(run))]


def _file_undos(entries: list[Entry]) -> list[Entry]:
    """Those that have not been redone, the oldest first."""
    found: list[Entry] = []
    for entry in entries:
        if entry.kind == "rewind" and entry.step:
            found = [*found, entry] if entry.step.startswith(_FILE_UNDONE) else found[:-1]
    return found


def reapply(journal: Journal, run: str, *, partial: bool) -> Reverted:
    """The whole run if it is undone, and otherwise the file that was last taken out of it."""
    entries = journal.entries(run)
    entry, wanted = Entry(run, "redo"), _work(entries)
    if (files := _file_undos(entries)) and entries[-1].kind != "undo":
        [move] = files[-1].transitions
        entry, wanted = Entry(run, "rewind", step=_FILE_REDONE + move.path), {move.path: [move.inverse()]}
    plan_moves(journal, entry, wanted)
    in_the_way = sorted(own_paths(entries).intersection(entry.conflicts))
    if in_the_way and not partial:
        return Reverted(run, [], in_the_way, is_held=True)
    return _carry_out(journal, entry)


def rewind(journal: Journal, run: str, position: int) -> list[str]:
    return rewind_paths(journal, run, position, own_paths(journal.entries(run)))


def rewind_paths(journal: Journal, run: str, position: int, wanted: Collection[str]) -> list[str]:
    """Returns the files that someone else has changed too."""
    since = chains(sure(journal.entries(run, after=position)))
    work = {path: chain for path, chain in since.items() if path in wanted}
    # What we did before someone else's edit is part of their version now, so only our last link goes.
    with file_errors(journal.root):
        left = take_back(journal, run, {path: chain[-1:] for path, chain in work.items()}, may_merge=False)
    return sorted({*left, *(path for path, chain in work.items() if chain[0].before != chain[-1].before)})


def still_there(journal: Journal, run: str) -> dict[str, bool | None]:
    """For each edited file that is not as the run left it: whether it holds the change. None if unclear."""
    entries = journal.entries(run)
    edited = {move.path for entry in entries if entry.kind == "edit" for move in entry.transitions}
    found: dict[str, bool | None] = {}
    for path, chain in chains(sure(entries)).items():
        if path in edited and (now := disk.version(journal.root, path)) != chain[-1].after:
            if now == chain[-1].before:
                found[path] = False
            else:
                # Making the change once more alters the file only if the change is gone.
                again = merged_with(journal, chain[-1], now)
                found[path] = again.version == now if again else None
    return found


def _work(entries: list[Entry]) -> Chains:
    """What undo takes back, and redo applies."""
    return chains(sure(worked(entries)))


def _last_undone(journal: Journal) -> str | None:
    for run in journal.runs():
        entries = journal.entries(run)
        if (has_work(entries) and entries[-1].kind == "undo") or _file_undos(entries):
            return run
    return None


def _last_run(journal: Journal) -> str | None:
    for run in journal.runs():
        entries = journal.entries(run)
        if chains(worked(entries)) and entries[-1].kind != "undo":
            return run
    return None


def _carry_out(journal: Journal, entry: Entry) -> Reverted:
    with file_errors(journal.root):
        commit(journal, entry)
    return _reverted(journal, entry)


def _reverted(journal: Journal, entry: Entry) -> Reverted:
    files = [move.path for move in entry.transitions]
    removed = [move.path for move in entry.transitions if not move.after]
    keeps_commits = entry.kind == "undo" and files and head_moves(journal.entries(entry.run))
    advice = [install_advice(files, removed), _COMMITS_STAY if keeps_commits else ""]
    return Reverted(
        entry.run,
        files=files,
        conflicts=entry.conflicts,
        removed=removed,
        advice=" ".join(filter(None, advice)),
        copies=_copies(journal, entry.run) if entry.kind != "redo" else "",
    )


def _copies(journal: Journal, run: str) -> str:
    folder = copies_folder(journal, run)
    return str(folder) if folder.is_dir() else ""
