"""One value for the code on disk, which shows whether tests ran on what is there now."""

import hashlib
import os
import stat
import time
from functools import lru_cache
from itertools import islice
from pathlib import Path

from ...core.secrets import is_source
from ..ignore import walk
from ..tracer.files import status
from .disk import link_at
from .workspace import Workspace

MOST_FILES = 20_000
_COARSEST_CLOCK_SECONDS = 2


def fingerprint(workspace: Workspace) -> str:
    """Of the source files and those that the run edited. Others are left out, since tests write many."""
    root = workspace.root
    changed = workspace.edited_paths()
    paths = sorted({*islice(filter(is_source, walk(root)), MOST_FILES), *changed})
    files = [f"{root}/{path}" for path in paths]
    digests = [(path, file_digest(file, status(file))) for path, file in zip(paths, files, strict=True)]
    return hashlib.sha256(repr(digests).encode()).hexdigest()


def file_digest(file: str, info: os.stat_result | None) -> str:
    """`info` is the file's `status`. Making a Path for each file would take longer than all the rest."""
    if info is None:
        return ""
    # A file that changed a moment ago can change again and keep its times.
    is_fresh = time.time() - info.st_ctime < _COARSEST_CLOCK_SECONDS
    read = _read.__wrapped__ if is_fresh else _read
    try:
        if stat.S_ISLNK(info.st_mode):
            return link_at(Path(file)).version.digest
        return read(file, (info.st_size, info.st_mtime_ns, info.st_ctime_ns))
    except OSError:
        return ""


@lru_cache(maxsize=2 * MOST_FILES)
def _read(file: str, stamp: tuple[int, int, int]) -> str:
    digest = hashlib.sha256()
    with open(file, "rb", buffering=0) as opened:  # noqa: PTH123
        while block := opened.read(2**16):
            digest.update(block)
    return digest.hexdigest()
