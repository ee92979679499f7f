"""The writers' lock, and changes that happen whole or not at all, whenever the process dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from ...core.errors import StorageError
from ...core.scope import check_cancelled, notify
from ...core.tokens import listed
from . import disk
from .commands import recover, settle_background
from .copies import copies_folder, set_aside
from .disk import Transition, Version, file_errors
from .giving_way import make_way
from .hard_links import newly_linked
from .journal import Entry, Journal, opened
from .planning import plan_moves
from .work import Chains, chains, inverted, own_paths, sure
from .writer import Writer, require_writable

_BRIEF = ("check", "comparison")
"""A reader need not wait for these."""


@contextmanager
def locked(root: Path, *, settle: bool = True) -> Iterator[Journal]:
    """Be the workspace's only writer. Whatever a killed writer left half done is settled first."""
    make_way(root)
    with opened(root) as journal:
        lock = FileLock(journal.file.with_name("writers.lock"), is_singleton=True)
        _acquire(lock)
        try:
            if settle and lock.lock_counter == 1:
                with file_errors(root):
                    # The latest first: a comparison ends only after the check that ran inside it.
                    for entry in reversed(journal.pending()):
                        _recover(journal, entry)
                    settle_background(journal)
            yield journal
        finally:
            lock.release()


@contextmanager
def settled(root: Path, run: str | None = None) -> Iterator[Journal]:
    """The journal, for reading. It waits for the lock only if `run`, or any run, has work in progress."""
    with opened(root, create=False) as journal:
        if not any(run in (None, entry.run) and entry.kind not in _BRIEF for entry in journal.pending()):
            yield journal
            return
    with locked(root) as journal:
        yield journal


def _acquire(lock: BaseFileLock) -> None:
    waited = False
    while True:
        try:
            lock.acquire(timeout=0.25)
            return
        except Timeout:
            check_cancelled()
            if not waited:
                notify("Another Mini Cursor task is changing this folder. Waiting for it.")
            waited = True
        except OSError as error:
            raise StorageError(f"Cannot lock {lock.lock_file}: {error.strerror}.") from error


def commit(journal: Journal, entry: Entry) -> None:
    """Record `entry`, then carry it out. Both versions of each file are in the journal already."""
    root = journal.root
    for move in entry.transitions:
        require_writable(root, move)
    created = (move.path for move in entry.transitions if not move.before)
    entry.folders = sorted({folder for path in created for folder in disk.missing_folders(root, path)})
    journal.save(entry)
    _finish(journal, entry, entry.transitions)


def take_back(journal: Journal, run: str, changes: Chains, *, may_merge: bool = True) -> list[str]:
    """Takes these changes out, around the user's own edits. Returns the files where that fails."""
    entry = Entry(run, "rewind")
    plan_moves(journal, entry, inverted(changes), may_merge=may_merge)
    if entry.transitions:
        commit(journal, entry)
    journal.save()  # Planning may have stored a merged version, and an open transaction blocks other writers.
    return entry.conflicts


def revoke(journal: Journal, entry: Entry) -> None:
    """Takes back an entry that was just carried out, and leaves no record of either."""
    entry.pending = True
    journal.save(entry)
    for move in entry.transitions:
        journal.follow(entry.run, move.inverse())
    journal.save()
    _roll_back(journal, entry)


def end_comparison(journal: Journal, marker: Entry) -> None:
    """Brings the run's work back in place of the old code."""
    since = chains(sure(journal.entries(marker.run, after=marker.id or 0)))
    lost = own_paths(journal.entries(marker.run)).intersection(take_back(journal, marker.run, since))
    if lost:
        set_aside(journal, marker.run, [since[path][0] for path in lost])
        notify(
            f"You saved {listed(sorted(lost))} while the old code was in place for a comparison. Your "
            f"version stays, and the task's is in {copies_folder(journal, marker.run)}."
        )
    journal.drop(marker)


def carry_out_unrecorded(journal: Journal, entry: Entry) -> None:
    """For a restore when the journal's disk is full. Afterwards it looks as if the user had done it."""
    _writer(journal, entry).carry_out(entry.transitions)


def _writer(journal: Journal, entry: Entry) -> Writer:
    return Writer(journal.root, journal, journal.folders(entry.run))


def _finish(journal: Journal, entry: Entry, remaining: list[Transition]) -> None:
    try:
        writer = _writer(journal, entry)
        for move in newly_linked(journal, entry):
            writer.separate(move)
        writer.carry_out(remaining)
        for move in entry.transitions:
            journal.follow(entry.run, move)
        entry.pending = False
        journal.save(entry)
    except BaseException as error:
        _roll_back(journal, entry)
        if not isinstance(error, OSError):
            raise
        first, *others = [move.path for move in entry.transitions]
        files = f"{first} or one of {len(others)} other files" if others else first
        raise StorageError(
            f"Cannot write {files}: {error.strerror or error}. Nothing was changed."
        ) from error


def _roll_back(journal: Journal, entry: Entry) -> None:
    writer = _writer(journal, entry)
    writer.clean_up(entry.transitions)
    try:
        writer.carry_out([move.inverse() for move in entry.transitions if _is_at(journal, move, move.after)])
    finally:
        writer.clean_up(entry.transitions)
    journal.drop(entry)


def _is_at(journal: Journal, move: Transition, version: Version | None) -> bool:
    return disk.version(journal.root, move.path) == version


def _recover(journal: Journal, entry: Entry) -> None:
    """Finish a change that had touched a file, and forget one that had not."""
    if entry.kind in ("command", "check"):
        recover(journal, entry)
        return
    if entry.kind == "comparison":
        end_comparison(journal, entry)
        return
    _writer(journal, entry).clean_up(entry.transitions)
    remaining = [move for move in entry.transitions if _is_at(journal, move, move.before)]
    if len(remaining) == len(entry.transitions):
        journal.drop(entry)
        return
    if not all(move in remaining or _is_at(journal, move, move.after) for move in entry.transitions):
        entry.result = None  # Someone has edited a file since, and may have had either version of it.
    leaving = {move.path for move in remaining if not move.after}
    possible = [m for m in remaining if m.before or not disk.is_obstructed(journal.root, m.path, leaving)]
    _finish(journal, entry, possible)
