"""Which of a run's steps made changes that still stand, after all that was tried and taken back."""

from collections.abc import Iterator
from pathlib import Path

from .disk import Transition
from .journal import Entry
from .transactions import settled

_Moves = list[tuple[Entry, Transition]]


def kept_steps(root: Path, run_id: str | None) -> list[str]:
    if run_id is None:
        return []
    with settled(root, run_id) as journal:
        entries = journal.entries(run_id)
    files: dict[str, _Moves] = {}
    for entry in entries:
        for move in entry.transitions:
            files.setdefault(move.path, []).append((entry, move))
    kept = {entry.id for moves in files.values() for entry in _authors(moves)}
    return list(dict.fromkeys(entry.step for entry in entries if entry.step and entry.id in kept))


def _authors(moves: _Moves) -> Iterator[Entry]:
    """Walks one file's history backwards. A return to an older version skips all that came between."""
    earlier = reversed(moves)
    for entry, move in earlier:
        if entry.kind in ("edit", "command"):
            yield entry
        else:
            next((left for _, left in earlier if left.before == move.after), None)
