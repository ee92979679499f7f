"""Where a command cannot be traced, the workspace is copied before it, and compared after it."""

import os
import re
import time
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from ...core.scope import check_cancelled
from ..ignore import is_test_path
from ..syntax import language_of
from ..tracer import launch
from ..tracer.files import status, walk
from . import disk
from .disk import Version
from .journal import Journal
from .paths import folders_of, is_outside
from .protected import has_protected_name
from .touched import EVERYTHING, Touched, skipped_folders

MAX_FILES = 50_000
"""No more than this is copied. A change to another file is seen, and cannot be undone."""
MAX_LISTED = 200_000
_COARSEST_CLOCK_NS = 2_000_000_000
Listing = dict[str, os.stat_result]


def listing(root: Path, git_folder: str = ".git") -> tuple[Listing, list[str]] | None:
    """The files and the folders that cannot be rebuilt. None if they are too many.

    Of what lies outside the workspace, only git's own folder is listed.
    """
    files: Listing = {}
    folders = []
    for path, entry in walk(str(root), skipped_folders(root)):
        if entry.is_dir(follow_symlinks=False):
            folders.append(path)
        elif found := status(entry.path):
            files[path] = found
        if len(files) > MAX_LISTED:
            return None
    if is_outside(git_folder):
        for _, entry in walk(str(root / git_folder)):
            if found := status(entry.path):
                files[Path(os.path.relpath(entry.path, root)).as_posix()] = found
    return files, folders


def covers_all(root: Path) -> bool:
    found = listing(root)
    return found is not None and len(_to_copy(found[0])) == len(found[0])


def _to_copy(files: Listing) -> set[str]:
    """Within the limits: first what a verdict depends on, then source code, then small files."""

    def rank(path: str) -> tuple[bool, bool, bool, int]:
        is_decisive = is_test_path(path) or has_protected_name(path)
        return is_outside(path), not is_decisive, not language_of(path), files[path].st_size

    room = launch.MAX_BYTES
    if len(files) <= MAX_FILES and sum(info.st_size for info in files.values()) <= room:
        return set(files)
    chosen = set()
    for path in sorted(sorted(files), key=rank)[:MAX_FILES]:
        if files[path].st_size <= room:
            chosen.add(path)
            room -= files[path].st_size
    return chosen


def take_snapshot(journal: Journal, git_folder: str) -> None:
    found = listing(journal.root, git_folder)
    if found is None:
        journal.keep_snapshot({"files": {}})
        return
    now, folders = found
    earlier, copied = journal.snapshot()["files"], _to_copy(now)
    files: dict[str, tuple[str, str | None, int | None]] = {}
    recent = time.time_ns() - _COARSEST_CLOCK_NS
    for path, info in now.items():
        files[path] = (_stamp(info), None, None)
        if path in earlier and earlier[path][0] == _stamp(info) and earlier[path][1]:
            files[path] = earlier[path]
        elif path in copied:
            check_cancelled()
            with suppress(OSError):  # An unreadable file is listed without a copy.
                if version := journal.keep(journal.root, path):
                    # A file that changed a moment ago can change again and keep its times.
                    stamp = _stamp(info) + ":recent" * (changed_at(info) > recent)
                    files[path] = (stamp, version.digest, version.mode)
    journal.keep_snapshot({"files": files, "folders": folders, "is_complete": True})


def compare_with_snapshot(journal: Journal, about: str, git_folder: str) -> Touched:
    """`about` is the command. Nothing tells its writes from the user's, unless it names the file."""
    root, snapshot, found = journal.root, journal.snapshot(), listing(journal.root, git_folder)
    if found is None or "folders" not in snapshot:
        return Touched(uncovered=[EVERYTHING])
    before, (now, folders) = snapshot["files"], found
    touched = Touched(folders=set(folders) - set(snapshot["folders"]))
    for path in sorted({*before, *now}):
        if path not in before:
            # An earlier release's snapshot lacks ignored files. They are not new.
            if snapshot.get("is_complete"):
                touched.originals[path] = None
        elif path not in now or before[path][0] != _stamp(now[path]):
            stamp, digest, mode = before[path]
            if not digest:
                touched.uncovered.append(path)
            elif disk.version(root, path) != Version(digest):
                touched.originals[path] = Version(digest, mode, _modified(stamp))
    written = [path for path in touched.originals if path in now or not about]
    touched.unsure = set(written) - _named(written, about.replace(f"{root}/", ""), touched.folders)
    return touched


def _named(paths: list[str], about: str, new_folders: set[str]) -> set[str]:
    words = {word.removeprefix("./").rstrip("/") for word in re.findall(r"""[^\s'"=<>|;&(),]+""", about)}
    globs = [word for word in words if "*" in word and word.strip("*./")]

    def is_named(path: str) -> bool:
        names = {path, path.rpartition("/")[2], *(set(folders_of(path)) & new_folders)}
        is_spelt_out = " " in path and path in about
        return is_spelt_out or bool(names & words) or any(fnmatchcase(path, glob) for glob in globs)

    return set(filter(is_named, paths))


def _stamp(info: os.stat_result) -> str:
    return f"{info.st_size}:{info.st_mtime_ns}:{info.st_ctime_ns}"


def _modified(stamp: str) -> int | None:
    found = re.match(r"\d+:(\d+):", stamp)
    return int(found[1]) if found else None


def changed_at(info: os.stat_result) -> int:
    return max(info.st_mtime_ns, info.st_ctime_ns)
