"""Which files of a project are kept when a command changes them: all that cannot be rebuilt."""

import os
import stat
import zlib
from collections.abc import Collection, Iterator

_REBUILT = frozenset(
    {"node_modules", "site-packages", "__pycache__", ".tox", ".nox", ".gradle", ".DS_Store"}
    | {".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis"}
    | {".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache"}
)
MARKERS = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})
"""A folder that holds one of these is an environment or a cache, whatever it is called."""
_SAMPLED_BYTES = 1_000_000


class KeptFiles:
    """Paths are relative to `root`. A folder is judged once, as it is when first asked about."""

    def __init__(self, root: str, skipped: Collection[str]) -> None:
        self.root = root
        self._folders = {"": True} | dict.fromkeys(skipped, False)

    def __contains__(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return name not in _REBUILT and self._is_kept_folder(folder)

    def _is_kept_folder(self, folder: str) -> bool:
        if folder not in self._folders:
            markers = (f"{self.root}/{folder}/{marker}" for marker in MARKERS)
            self._folders[folder] = folder in self and not any(map(os.path.lexists, markers))
        return self._folders[folder]


def walk(top: str, skipped: Collection[str] = ()) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """The files, links and folders below `top` that cannot be rebuilt, by their paths from there."""
    pending = [""]
    while pending:
        here = pending.pop()
        try:
            entries = list(os.scandir(f"{top}/{here}"))
        except OSError:
            continue
        if here and any(entry.name in MARKERS for entry in entries):
            continue
        for entry in entries:
            path = here + entry.name
            if entry.name not in _REBUILT and path not in skipped:
                yield path, entry
                if entry.is_dir(follow_symlinks=False):
                    pending.append(f"{path}/")


def status(file: str) -> os.stat_result | None:
    """None unless a regular file or a link is there."""
    try:
        found = os.lstat(file)
    except OSError:
        return None
    return found if stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode) else None


def checksum(file: str) -> str:
    """A cheap value that a save changes. Times would not do: a command may set them after it has written."""
    found = status(file)
    if found is None:
        return ""
    try:
        if stat.S_ISLNK(found.st_mode):
            return f"link:{os.readlink(file)}"
        with open(file, "rb") as opened:
            return f"{found.st_size}:{zlib.crc32(opened.read(_SAMPLED_BYTES))}"
    except OSError:
        return "unreadable"
