"""One value for the code on disk, which shows whether tests ran on what is there now."""

import hashlib
import time
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

from ...core.secrets import is_source
from ..ignore import walk
from . import disk
from .workspace import Workspace

MOST_FILES = 20_000
_COARSEST_CLOCK_SECONDS = 2


def fingerprint(workspace: Workspace) -> str:
    """Of the source files and those that the run edited. Others are left out, since tests write many."""
    root = workspace.root
    changed = workspace.edited_paths()
    paths = sorted({*islice(filter(is_source, walk(root)), MOST_FILES), *changed})
    return hashlib.sha256(repr([(path, file_digest(root, path)) for path in paths]).encode()).hexdigest()


def file_digest(root: Path, path: str) -> str:
    with suppress(OSError):
        info = (root / path).lstat()
        # A file that changed a moment ago can change again and keep its times.
        is_fresh = time.time() - info.st_ctime < _COARSEST_CLOCK_SECONDS
        read = _read.__wrapped__ if is_fresh else _read
        return read(root, path, (info.st_size, info.st_mtime_ns, info.st_ctime_ns))
    return ""


@lru_cache(maxsize=2 * MOST_FILES)
def _read(root: Path, path: str, stamp: tuple[int, int, int]) -> str:
    version = disk.version(root, path)
    return version.digest if version else ""
