"""A copy of the workspace as it stands before a command, kept in the journal."""

import os
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ...core.errors import ToolError
from ...core.scope import check_cancelled
from ..ignore import is_test_path, scan
from ..syntax import language_of
from . import disk
from .disk import MAX_FILE_BYTES
from .journal import Journal
from .paths import folders_of
from .protected import has_protected_name, protected_entries

MAX_FILES = 20_000
MAX_BYTES = 200_000_000
"""No more than this is copied. A change to another file is seen, and cannot be undone."""
MAX_LISTED = 200_000
_COARSEST_CLOCK_NS = 2_000_000_000
Listing = dict[str, os.stat_result]


def listing(root: Path) -> Listing | None:
    """The files that undo watches: the visible and the protected ones. None if they are too many."""
    paths = [path for path, _ in islice(scan(root), MAX_LISTED + 1)]
    if len(paths) > MAX_LISTED:
        return None
    found: Listing = {}
    for path in (*paths, *protected_entries(root, {path.rpartition("/")[0] for path in paths})):
        with suppress(OSError):
            if stat.S_ISREG((info := os.lstat(f"{root}/{path}")).st_mode):
                found[path] = info
    return found


def to_copy(files: Listing) -> set[str]:
    """Within the limits: first what a verdict depends on, then source code, then small files."""

    def rank(path: str) -> tuple[bool, bool, int]:
        return (
            not (is_test_path(path) or has_protected_name(path)),
            not language_of(path),
            files[path].st_size,
        )

    chosen, room = set(), MAX_BYTES
    for path in sorted(files, key=rank)[:MAX_FILES]:
        size = files[path].st_size if files[path].st_size <= MAX_FILE_BYTES else 0
        if size <= room:
            chosen.add(path)
            room -= size
    return chosen


def take_snapshot(journal: Journal, clock: Callable[[], int]) -> None:
    """`clock` gives the file system's time, which new files are compared with."""
    root, now = journal.root, listing(journal.root)
    if now is None:
        journal.keep_snapshot({"files": {}})
        return
    earlier = journal.snapshot()["files"]
    files: dict[str, tuple[str, str | None, int | None]] = {}
    recent = time.time_ns() - _COARSEST_CLOCK_NS
    copied = to_copy(now)
    for path, info in now.items():
        if path not in copied:
            files[path] = (stamp_of(info), None, None)
            continue
        if path in earlier and earlier[path][0] == stamp_of(info) and earlier[path][1]:
            files[path] = earlier[path]
            continue
        check_cancelled()
        content = None
        with suppress(ToolError):  # Too large or unreadable: it is listed without a copy.
            content = disk.read(root, path)
        # A file that changed a moment ago can change again and keep its times.
        stamp = "" if content and changed_at(info) > recent else stamp_of(info)
        files[path] = (stamp, journal.store(content).digest, content.mode) if content else (stamp, None, None)
    journal.keep_snapshot({"files": files, "folders": _folders(root, now), "started": clock()})


def _folders(root: Path, files: Listing) -> list[str]:
    """The folders that hold files, and the empty or ignored ones directly inside them."""
    found = {folder for path in files for folder in folders_of(path)}
    for folder in (".", *found):
        with suppress(OSError), os.scandir(root / folder) as items:
            found.update(f"{folder}/{item.name}".removeprefix("./") for item in items if item.is_dir())
    return sorted(found)


def stamp_of(info: os.stat_result) -> str:
    return f"{info.st_size}:{info.st_mtime_ns}:{info.st_ctime_ns}"


def changed_at(info: os.stat_result) -> int:
    return max(info.st_mtime_ns, info.st_ctime_ns)
