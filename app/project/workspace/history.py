"""Taking a run's changes back and applying them again, without touching what anyone else has changed."""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from ...core.errors import ToolError
from . import disk
from .caches import by_products, is_in_cache
from .commands import foreground_trace
from .copies import copies_folder, set_aside
from .disk import file_errors
from .head_moves import head_moves
from .journal import Entry, Journal, journal_file
from .moved_files import moved_files
from .packages import install_advice
from .planning import merged_with, plan_moves
from .traces import put_back_from_trace
from .transactions import carry_out_unrecorded, commit, locked, settled, take_back
from .work import (
    FILE_REDONE,
    FILE_UNDONE,
    Chains,
    chains,
    file_undos,
    has_work,
    inverted,
    is_undone,
    open_undos,
    own_paths,
    sure,
    unsure_moves,
    worked,
)

_RAN = ("command", "ignored", "check")
_COMMITS_STAY = "Undo moves no branch, so the commits stay."


@dataclass(frozen=True)
class Reverted:
    run_id: str
    files: list[str]
    """Without the caches and other ignored output of tests, which move too."""
    conflicts: list[str]
    """Files that someone else has changed as well, in a way that cannot be merged. Their change was kept."""
    removed: list[str] = field(default_factory=list)
    """Those of `files` that are gone now."""
    copies: str = ""
    """The folder with earlier versions that could not be put in place, if there are any."""
    is_held: bool = False
    """Nothing was moved or recorded: there are conflicts, or the files were that way already."""
    is_held_by_task: bool = False
    """The conflicts come from another task, or from its undo, and not from the user's edits."""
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
        run = next_to_undo(journal)
        return restore(journal, run, partial=partial) if run else None


def redo(root: Path, *, partial: bool = False) -> Reverted | None:
    """Apply the run that was undone last. None if there is none."""
    if not journal_file(root).exists():
        return None
    with locked(root) as journal:
        undone = next_to_redo(journal)
        return reapply(journal, undone.run, partial=partial) if undone else None


def last_undone(root: Path) -> str | None:
    """The run that `redo` would apply."""
    undone = last_undo(root)
    return undone.run if undone else None


def last_undo(root: Path) -> Entry | None:
    """The undo that `redo` would take back."""
    with settled(root) as journal:
        return next_to_redo(journal)


def last_run(root: Path) -> str | None:
    """The run that `undo` would take back."""
    with settled(root) as journal:
        return next_to_undo(journal)


def is_applied(root: Path, run: str) -> bool | None:
    """Whether a run's changes are on disk, as far as undo and redo go. None if it has none on record."""
    with settled(root) as journal:
        entries = journal.entries(run)
    return not is_undone(entries) if has_work(entries) else None


def restore(journal: Journal, run: str, *, partial: bool) -> Reverted:
    entries = journal.entries(run)
    if is_undone(entries):
        return _reverted(journal, entries[-1])
    entry, own = _undo_of(journal, run), own_paths(entries)
    # `git stash` leaves only the new files to take back. On record, the next undo would then skip this run.
    moves = [move for move in entry.transitions if move.path in own]
    is_stashed = len(moves) < len(own & set(_work(entries))) and not any(move.after for move in moves)
    # A build or a test run has often changed its output since. The sources must go back all the same.
    in_the_way = [path for path in entry.conflicts if path in own]
    if not chains(worked(entries)) or (not partial and (in_the_way or is_stashed)):
        return _held(journal, run, in_the_way, _copies(journal, run))
    by_commands = (move for each in entries if each.kind in _RAN for move in each.transitions)
    left = {path for path in entry.conflicts if path in own or not is_in_cache(path)}
    set_aside(journal, run, [move for move in by_commands if move.path in left])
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
    """The rest of the run can still be undone and redone as one. A move goes back whole.

    The user has named the file, so a change that may have been their own goes back too.
    """
    entries = worked(journal.entries(run))
    work = chains(entries)
    if path not in work:
        changed = ", ".join(sorted(set(work) - by_products(journal.root, entries)))
        raise ToolError(f"That task did not change {path}. It changed: {changed}.")
    paths = next((pair for pair in moved_files(entries).items() if path in pair), [path])
    entry = Entry(run, "rewind", step=FILE_UNDONE + path)
    plan_moves(journal, entry, inverted({each: work[each] for each in sorted(paths)}))
    if entry.conflicts or not entry.transitions:
        return _held(journal, run, entry.conflicts)
    return _carry_out(journal, entry)


def undone_files(root: Path, run: str) -> list[str]:
    with settled(root) as journal:
        return [move.path for entry in file_undos(journal.entries(run)) for move in entry.transitions]


def reapply(journal: Journal, run: str, *, partial: bool) -> Reverted:
    """The whole run if it is undone, and otherwise the file that was last taken out of it."""
    entries = journal.entries(run)
    entry, wanted = Entry(run, "redo"), _work(entries)
    if (undos := open_undos(entries)) and undos[-1].kind == "rewind":
        wanted = inverted(chains(undos[-1:]))
        entry = Entry(run, "rewind", step=FILE_REDONE + next(iter(wanted)))
    plan_moves(journal, entry, wanted)
    in_the_way = sorted(own_paths(entries).intersection(entry.conflicts))
    if in_the_way and not partial:
        return _held(journal, run, in_the_way)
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


def next_to_redo(journal: Journal) -> Entry | None:
    """The latest undo, of a run or of one file, that has not been redone."""
    undos = reversed(journal.undos())
    return next((each for each in undos if each in open_undos(journal.entries(each.run))), None)


def next_to_undo(journal: Journal) -> str | None:
    for run in journal.runs():
        entries = journal.entries(run)
        is_emptied = file_undos(entries) and not has_work(entries)
        if chains(worked(entries)) and not is_undone(entries) and not is_emptied:
            return run
    return None


def _held(journal: Journal, run: str, conflicts: list[str], copies: str = "") -> Reverted:
    by_task = bool(conflicts) and all(_is_only_changed_by_tasks(journal, run, path) for path in conflicts)
    return Reverted(run, [], conflicts, copies=copies, is_held=True, is_held_by_task=by_task)


def _is_only_changed_by_tasks(journal: Journal, run: str, path: str) -> bool:
    """Whether the journal accounts for each version of the file since this run last wrote it."""
    ours = [entry for entry in journal.entries(run) if any(move.path == path for move in entry.transitions)]
    since = journal.since(ours[-1].id or 0) if ours else []
    moves = [move for entry in since for move in entry.transitions if move.path == path]
    with file_errors(journal.root):
        now = disk.version(journal.root, path)
    is_unbroken = all(first.after == second.before for first, second in pairwise(moves))
    return len(moves) > 1 and is_unbroken and moves[-1].after == now


def _carry_out(journal: Journal, entry: Entry) -> Reverted:
    with file_errors(journal.root):
        commit(journal, entry)
    return _reverted(journal, entry)


def _reverted(journal: Journal, entry: Entry) -> Reverted:
    entries = journal.entries(entry.run)
    unlisted = by_products(journal.root, entries)
    moves = [move for move in entry.transitions if move.path not in unlisted]
    files, removed = [move.path for move in moves], [move.path for move in moves if not move.after]
    keeps_commits = entry.kind == "undo" and files and head_moves(entries)
    advice = [install_advice(files, removed), _COMMITS_STAY if keeps_commits else ""]
    return Reverted(
        entry.run,
        files=files,
        conflicts=[path for path in entry.conflicts if path not in unlisted],
        removed=removed,
        advice=" ".join(filter(None, advice)),
        copies=_copies(journal, entry.run) if entry.kind != "redo" else "",
    )


def _copies(journal: Journal, run: str) -> str:
    folder = copies_folder(journal, run)
    return str(folder) if folder.is_dir() else ""
