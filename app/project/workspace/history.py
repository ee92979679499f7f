"""Taking a run's changes back and applying them again, without touching what anyone else has changed."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from . import disk
from .disk import Transition
from .journal import Entry, Journal, journal_file
from .transactions import commit, file_errors, locked, settled

Chains = dict[str, list[Transition]]


@dataclass(frozen=True)
class Reverted:
    run_id: str
    files: list[str]
    conflicts: list[str]
    """Files that someone else has changed as well. Their change was kept."""


def undo(root: Path) -> Reverted | None:
    """Take back the last run that changed files. None if there is none."""
    if not journal_file(root).exists():
        return None
    with locked(root) as journal:
        run = _last_run(journal)
        return restore(journal, run) if run else None


def redo(root: Path) -> Reverted | None:
    """Apply the run that was undone last. None if there is none."""
    if not journal_file(root).exists():
        return None
    with locked(root) as journal:
        run = _last_undone(journal)
        if run is None:
            return None
        work = _work(journal.entries(run))
        return _move(journal, Entry(run, "redo"), [chain[-1] for chain in work.values()])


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
    return entries[-1].kind != "undo" if _work(entries) else None


def restore(journal: Journal, run: str) -> Reverted:
    entries = journal.entries(run)
    if entries and entries[-1].kind == "undo":
        return _reverted(entries[-1])
    return _take_back(journal, Entry(run, "undo"), _work(entries))


def rewind(journal: Journal, run: str, position: int, keep: Collection[str]) -> Reverted:
    work = chains(journal.entries(run, after=position))
    return _take_back(journal, Entry(run, "rewind"), {path: work[path] for path in work if path not in keep})


def chains(entries: Iterable[Entry]) -> Chains:
    """Each file's net change. It has more than one link if someone else edited it between our edits."""
    found: Chains = {}
    for entry in entries:
        for move in entry.transitions:
            chain = found.setdefault(move.path, [])
            before = chain.pop().before if chain and chain[-1].after == move.before else move.before
            if before != move.after:
                chain.append(Transition(move.path, before, move.after))
    return {path: found[path] for path in sorted(found) if found[path]}


def _work(entries: list[Entry]) -> Chains:
    """What the run had done when it last worked, whatever was undone and redone afterwards."""
    worked = [index for index, entry in enumerate(entries) if entry.kind not in ("undo", "redo")]
    return chains(entries[: worked[-1] + 1] if worked else [])


def _last_undone(journal: Journal) -> str | None:
    return next((run for run in journal.runs() if journal.entries(run)[-1].kind == "undo"), None)


def _last_run(journal: Journal) -> str | None:
    for run in journal.runs():
        entries = journal.entries(run)
        if entries[-1].kind != "undo" and _work(entries):
            return run
    return None


def _take_back(journal: Journal, entry: Entry, work: Chains) -> Reverted:
    if not work:
        return _reverted(entry)
    # What we did before someone else's edit is part of their version now, so only our last link goes.
    entry.conflicts = [path for path, chain in work.items() if chain[0].before != chain[-1].before]
    return _move(journal, entry, [chain[-1].inverse() for chain in work.values()])


def _move(journal: Journal, entry: Entry, wanted: list[Transition]) -> Reverted:
    root = journal.root
    with file_errors(root):
        found = {move.path: disk.version(root, move.path) for move in wanted}
        leaving = {move.path for move in wanted if not move.after and found[move.path] == move.before}
        for move in wanted:
            if (now := found[move.path]) == move.after:
                continue
            if now == move.before and (now or not disk.is_obstructed(root, move.path, leaving)):
                entry.transitions.append(Transition(move.path, now, move.after))
            else:
                entry.conflicts = sorted({*entry.conflicts, move.path})
        commit(journal, entry)
    return _reverted(entry)


def _reverted(entry: Entry) -> Reverted:
    return Reverted(entry.run, [move.path for move in entry.transitions], entry.conflicts)
