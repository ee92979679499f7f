"""Undoing or redoing several runs as one step."""

from collections.abc import Callable, Sequence
from pathlib import Path

from .disk import file_errors
from .history import Reverted, is_applied, reapply, restore
from .journal import Journal, reading
from .transactions import locked, revoke


def undo_runs(root: Path, runs: Sequence[str]) -> list[Reverted]:
    """Those that are applied, the last first. If one is held, nothing moves, and only it is returned."""
    applied = [run for run in reversed(runs) if is_applied(root, run)]
    return _all_or_none(root, applied, lambda journal, run: restore(journal, run, partial=False))


def redo_runs(root: Path, runs: Sequence[str], *, partial: bool) -> list[Reverted]:
    """Those that are undone, the first first. If one is held, nothing moves, and only it is returned."""
    undone = [run for run in runs if is_applied(root, run) is False]
    return _all_or_none(root, undone, lambda journal, run: reapply(journal, run, partial=partial))


def history_position(root: Path) -> int:
    """Whatever is undone from now on has a higher position."""
    with reading(root) as journal:
        return journal.end()


def _all_or_none(root: Path, runs: list[str], move: Callable[[Journal, str], Reverted]) -> list[Reverted]:
    """A step that fails leaves no entry behind, or the next redo would take that for the last undo."""
    if not runs:
        return []
    with locked(root) as journal:
        start, done = journal.end(), []
        try:
            for run in runs:
                if (reverted := move(journal, run)).is_held:
                    return [reverted]
                done.append(reverted)
            return done
        finally:
            if len(done) < len(runs):
                with file_errors(root):
                    for entry in reversed(journal.since(start + 1)):
                        revoke(journal, entry)
