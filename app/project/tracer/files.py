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
_MARKERS = frozenset({"conda-meta", "CACHEDIR.TAG"})
"""A folder that holds one of these is an environment or a cache, whatever it is called."""
_VENV = "pyvenv.cfg"
_VENV_PARTS = frozenset({_VENV, ".gitignore", "bin", "lib", "lib64", "include", "share", "Scripts", "Lib"})
"""People also keep their own files beside these."""
_SMALL_BYTES = 1_000_000


class KeptFiles:
    """Paths are relative to `root`. A folder is judged once, as it is when first asked about."""

    def __init__(self, root: str, skipped: Collection[str]) -> None:
        self.root = root
        self._rebuilt: dict[str, frozenset[str] | None] = dict.fromkeys(skipped)
        """For each folder, the names in it that can be rebuilt. None if all can."""

    def __contains__(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        if folder not in self._rebuilt:
            found = [each for each in (_VENV, *_MARKERS) if os.path.lexists(f"{self.root}/{folder}/{each}")]
            self._rebuilt[folder] = _rebuilt_in(folder, found) if not folder or folder in self else None
        names = self._rebuilt[folder]
        return names is not None and name not in names


def _rebuilt_in(folder: str, names: Collection[str]) -> frozenset[str] | None:
    if not folder:
        return _REBUILT
    if not _MARKERS.isdisjoint(names):
        return None
    return _REBUILT | _VENV_PARTS if _VENV in names else _REBUILT


def walk(top: str, skipped: Collection[str] = ()) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """The files, links and folders below `top` that cannot be rebuilt, by their paths from there."""
    pending = [""]
    while pending:
        here = pending.pop()
        try:
            entries = list(os.scandir(f"{top}/{here}"))
        except OSError:
            continue
        rebuilt = _rebuilt_in(here, [entry.name for entry in entries])
        if rebuilt is None:
            continue
        for entry in entries:
            path = here + entry.name
            if entry.name not in rebuilt and path not in skipped:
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
    """A cheap value that a save changes. Times serve only for large files: a command may set them itself."""
    found = status(file)
    if found is None:
        return ""
    try:
        if stat.S_ISLNK(found.st_mode):
            return f"link:{os.readlink(file)}"
        if found.st_size > _SMALL_BYTES:
            return f"{found.st_size}:{found.st_mtime_ns}"
        with open(file, "rb") as opened:
            return f"{found.st_size}:{zlib.crc32(opened.read())}"
    except OSError:
        return "unreadable"
