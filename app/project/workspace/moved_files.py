"""Which of a run's new files are files that it moved."""

from pathlib import Path

from .disk import Version
from .journal import Entry
from .work import chains


def moved_files(entries: list[Entry]) -> dict[str, str]:
    """Each moved file's first path, by its last. The run may have edited it before or after the move."""
    origins: dict[str, str] = {}
    for entry in (each for each in entries if each.kind in ("edit", "command")):
        for old, new in _moves_in(entry):
            origins[new] = origins.pop(old, old)
    net = chains(entries)
    created = {path for path, chain in net.items() if not chain[0].before and chain[-1].after}
    deleted = {path for path, chain in net.items() if chain[0].before and not chain[-1].after}
    return {new: old for new, old in origins.items() if new in created and old in deleted}


def _moves_in(entry: Entry) -> list[tuple[str, str]]:
    """One step deleted a file and created one with its bytes. Among equal files, the name decides."""
    deleted: dict[Version | None, list[str]] = {}
    for move in entry.transitions:
        if not move.after:
            deleted.setdefault(move.before, []).append(move.path)
    found = []
    for move in entry.transitions:
        if not move.before and (same := deleted.get(move.after)):
            old = next((path for path in same if Path(path).name == Path(move.path).name), same[0])
            same.remove(old)
            found.append((old, move.path))
    return found
