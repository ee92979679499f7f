"""What a run's entries in the journal add up to."""

from collections.abc import Iterable
from dataclasses import replace

from .disk import Transition
from .journal import Entry

Chains = dict[str, list[Transition]]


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
    """Up to the run's last work, whatever was undone and redone afterwards."""
    indexes = [index for index, entry in enumerate(entries) if entry.kind not in ("undo", "redo")]
    return entries[: indexes[-1] + 1] if indexes else []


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
