"""A run's diff, as the journal's entries give it."""

from ..ignore import is_test_path
from . import work
from .change import FileChange, compare
from .disk import Transition
from .journal import Entry, Journal
from .protected import has_protected_name


def is_guarded(path: str) -> bool:
    """A change to such a file can fail a run, so the run is blamed only for one that is surely its own."""
    return is_test_path(path) or has_protected_name(path)


def own_chains(entries: list[Entry]) -> work.Chains:
    own = work.own_paths(entries)
    all_chains, sure_chains = work.chains(entries), work.chains(work.sure(entries))
    chosen = {path: (sure_chains if is_guarded(path) else all_chains).get(path) for path in sorted(own)}
    return {path: chain for path, chain in chosen.items() if chain}


def net_changes(journal: Journal, chains: work.Chains) -> list[FileChange]:
    moves = [Transition(path, chain[0].before, chain[-1].after) for path, chain in chains.items()]
    return [file_change(journal, move) for move in moves if move.before != move.after]


def file_change(journal: Journal, move: Transition) -> FileChange:
    if journal.is_large(move.before) or journal.is_large(move.after):
        old, new = ("" if version else None for version in (move.before, move.after))
        return FileChange(move.path, old, new, f"Large file {move.path} differs\n")
    before, after = (journal.load(version) if version else None for version in (move.before, move.after))
    return compare(journal.root, move.path, before, after)
