"""What tests leave behind. Undo takes it back with the run, and nobody needs to read the list."""

from pathlib import Path

from ..ignore import is_ignored
from .journal import Entry
from .work import own_paths


def is_in_cache(path: str) -> bool:
    """Only for files that git ignores: `app/cache/` may well hold source code."""
    folders = path.split("/")[:-1]
    return any(name.startswith((".", "__")) and "cache" in name for name in folders)


def by_products(root: Path, entries: list[Entry]) -> set[str]:
    """The caches that the run's commands filled, and all ignored files that only its checks wrote."""
    by_checks, by_commands = (
        {move.path for entry in entries if entry.kind == kind for move in entry.transitions}
        for kind in ("check", "ignored")
    )
    caches = set(filter(is_in_cache, by_checks | by_commands))
    output = {path for path in by_checks - by_commands - caches if is_ignored(root, path)}
    return (caches | output) - own_paths(entries)
