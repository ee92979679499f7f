"""What a run's entries in the journal add up to."""

from collections.abc import Iterable
from dataclasses import replace

from .disk import Transition
from .journal import Entry

Chains = dict[str, list[Transition]]
FILE_UNDONE, FILE_REDONE = "undo:", "redo:"
"""Before a path, as the step of a `rewind` entry: the user has undone or redone that one file."""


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


def inverted(changes: Chains) -> Chains:
    return {path: [link.inverse() for link in reversed(links)] for path, links in changes.items()}


def worked(entries: list[Entry]) -> list[Entry]:
    """The run's own work, without the files that the user has undone one by one."""
    taken_out = {move.path for entry in file_undos(entries) for move in entry.transitions}
    return [
        replace(entry, transitions=[move for move in entry.transitions if move.path not in taken_out])
        for entry in as_left(entries)
    ]


def as_left(entries: list[Entry]) -> list[Entry]:
    """Up to the run's last work, whatever was undone and redone afterwards."""
    indexes = [index for index, entry in enumerate(entries) if not _is_undo_or_redo(entry)]
    return entries[: indexes[-1] + 1] if indexes else []


def _is_undo_or_redo(entry: Entry) -> bool:
    return entry.kind in ("undo", "redo") or _is_for_one_file(entry)


def _is_for_one_file(entry: Entry) -> bool:
    return entry.kind == "rewind" and bool(entry.step)


def file_undos(entries: list[Entry]) -> list[Entry]:
    """The undos of single files that have not been redone, the oldest first."""
    found: list[Entry] = []
    for entry in filter(_is_for_one_file, entries):
        found = [*found, entry] if str(entry.step).startswith(FILE_UNDONE) else found[:-1]
    return found


def is_undone(entries: list[Entry]) -> bool:
    return bool(entries) and entries[-1].kind == "undo"


def open_undos(entries: list[Entry]) -> list[Entry]:
    """All of the run's undos that redo can take back, the oldest first."""
    whole = entries[-1:] if is_undone(entries) and has_work(entries) else []
    return [*file_undos(entries), *whole]


def has_work(entries: list[Entry]) -> bool:
    """Whether there is something to undo. What checks alone wrote does not count."""
    changed = chains(worked(entries))
    return any(move.path in changed for move in _moves(entries, "edit", "command", "ignored"))


def own_paths(entries: list[Entry]) -> set[str]:
    """The files of the run's diff. Not what checks wrote, and what commands did to ignored files."""
    return {move.path for move in _moves(entries, "edit", "command")}


def sure(entries: list[Entry]) -> list[Entry]:
    """Without the changes that may be the user's saves."""
    return [
        replace(entry, transitions=[move for move in entry.transitions if not _is_unsure(entry, move)])
        for entry in entries
    ]


def unsure_moves(entries: list[Entry]) -> list[Transition]:
    return [move for entry in entries for move in entry.transitions if _is_unsure(entry, move)]


def _is_unsure(entry: Entry, move: Transition) -> bool:
    return entry.kind in ("command", "ignored", "check") and move.path in entry.conflicts


def _moves(entries: list[Entry], *kinds: str) -> list[Transition]:
    return [move for entry in entries if entry.kind in kinds for move in entry.transitions]
