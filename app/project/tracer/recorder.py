"""Copies files before a command changes them, and keeps a log of that beside the copies.

Each line of the log is a JSON array of an event, a path and a value:

    before    The command is about to change someone else's version. The value names its copy, if it existed.
    again     The command is about to change its own version.
    left      The command has finished writing. The value is the file's checksum.
    shared    Someone else has the file open for writing.
    folder    The command makes this folder.
    refused   There was no room for a copy, so the change was refused.
    unkept    The change goes ahead with no copy: the user has allowed that, or its path cannot be read.
"""

import fcntl
import json
import os
import shutil
import stat
import tempfile
import time

from . import files
from .seccomp import Call, Opaque, may_be_in_call

_LARGE_BYTES = 1_000_000
_NO_REPLACE, _EXCHANGE = 1, 2
_NOT_WRITING = ("link", "symlink", "unlink", "rename")
_COPIES = 3
"""Room is needed for our copy, and for both versions in the journal."""


class NoRoom(Exception):
    pass


class Recorder:
    def __init__(
        self, root: str, folder: str, skipped: list[str], outer: list[str], room: int, may_lose: bool
    ) -> None:
        self._prefix, self._room, self._may_lose = root.rstrip("/") + "/", room, may_lose
        self._outer = tuple(os.path.normpath(f"{root}/{each}") + "/" for each in outer)
        self._kept = files.KeptFiles(root, skipped)
        self._folder = tempfile.mkdtemp(prefix=f"{time.time_ns()}-", dir=folder)
        self._log = open(f"{self._folder}/log", "a", buffering=1)  # noqa: SIM115 - open for as long as we live
        fcntl.flock(self._log, fcntl.LOCK_EX)
        self._count = 0
        self._left: dict[str, str] = {}
        """The checksum of each file that the command has finished writing."""
        self._writing: set[str] = set()
        self._calls: dict[int, tuple[int, list[str]]] = {}
        """Each thread's last call, which may still be under way: its number and its files."""
        self._links: dict[int | None, set[str]] = {}
        """By inode, the names of each file that has several."""
        self._has_sought_links = False
        self._skipped = skipped

    @property
    def is_busy(self) -> bool:
        return bool(self._writing)

    def before(self, call: Call) -> None:
        """Raises NoRoom if the call must not go ahead."""
        self._settle(self._calls.pop(call.thread, (0, []))[1])
        try:
            paths = call.paths()
        except Opaque:
            self._note("unkept", "the files of a process that cannot be traced")
            return
        except (OSError, OverflowError):  # The call itself will fail on such a path.
            return
        if call.name.startswith("mkdir"):
            self._making(paths[0])
            return
        if call.name.startswith("rename"):
            source, target = paths
            # `mv` tries this first even where the target is a folder.
            if call.rename_flags & _NO_REPLACE and os.path.lexists(call.as_seen(target)):
                return
            paths += self._moving(call, source, target)
            paths += self._moving(call, target, source) if call.rename_flags & _EXCHANGE else []
        inside = [path for path in map(self._inside, self._with_links(call, paths)) if path]
        self._calls[call.thread] = (call.number, inside)
        for path in inside:
            self._changing(path)

    def settle(self) -> None:
        """Notes how the command has left each file, so that a later save can be told from its work."""
        self._calls = {
            thread: call for thread, call in self._calls.items() if may_be_in_call(thread, call[0])
        }
        self._settle(list(self._writing))

    def _settle(self, paths: list[str]) -> None:
        busy = {path for _, changing in self._calls.values() for path in changing} if paths else set()
        for path in paths:
            if path in self._writing and path not in busy and _has_writer(self._prefix + path) is False:
                self._writing.remove(path)
                self._left[path] = files.checksum(self._prefix + path)
                self._note("left", path, self._left[path])

    def _inside(self, real: str) -> str:
        """The path from the project's root. Empty for a file that is not kept."""
        if real.startswith(self._prefix):
            path = real.removeprefix(self._prefix)
        elif real.startswith(self._outer):
            path = os.path.relpath(real, self._prefix)
        else:
            return ""
        return path if path in self._kept else ""

    def _with_links(self, call: Call, paths: list[str]) -> list[str]:
        """Adds a file's other names, or a write through one of them would pass for the user's save."""
        if paths and not self._has_sought_links and not call.name.startswith(_NOT_WRITING):
            self._seek_links(paths[0])
        if call.name.startswith("link") and self._inside(paths[0]):
            self._links.setdefault(_inode(paths[0]), set())
        inode = _inode(paths[0]) if paths and self._links else None
        if inode is None or inode not in self._links:
            return paths
        others = [name for name in self._links[inode] if _inode(name) == inode]
        self._links[inode] = {*others, *paths}
        return [*paths, *others]

    def _seek_links(self, file: str) -> None:
        """Finds the project's hard links, once the command writes through one. The walk is slow."""
        if not (self._inside(file) and _is_linked(file)):
            return
        self._has_sought_links = True
        for path, _ in files.walk(self._kept.root, self._skipped):
            if _is_linked(self._prefix + path):
                self._links.setdefault(_inode(self._prefix + path), set()).add(self._prefix + path)

    def _making(self, folder: str) -> None:
        if (path := self._inside(folder)) and not os.path.lexists(folder):
            self._note("folder", path)

    def _moving(self, call: Call, source: str, target: str) -> list[str]:
        """The old and new names of the files in a folder that is renamed."""
        seen = call.as_seen(source)
        is_watched = self._inside(source) or self._inside(target)
        if not is_watched or os.path.islink(seen) or not os.path.isdir(seen):
            return []
        self._making(target)
        moved = []
        for path, entry in files.walk(seen):
            if entry.is_dir(follow_symlinks=False):
                self._making(f"{target}/{path}")
            else:
                moved += [f"{source}/{path}", f"{target}/{path}"]
        return moved

    def _changing(self, path: str) -> None:
        if path in self._writing:
            return
        file = self._prefix + path
        try:
            if path in self._left and self._left[path] == files.checksum(file):
                self._note("again", path)
            else:
                self._note("before", path, self._copy(file))
        except (OSError, NoRoom):
            self._note("unkept" if self._may_lose else "refused", path)
            if not self._may_lose:
                raise NoRoom from None
        if _has_writer(file):
            self._note("shared", path)
        self._writing.add(path)

    def _copy(self, file: str) -> str | None:
        found = files.status(file)
        if found is None:
            return None
        if found.st_size > self._room:
            raise NoRoom
        if found.st_size > _LARGE_BYTES and found.st_size * _COPIES > shutil.disk_usage(self._folder).free:
            raise NoRoom
        self._count += 1
        shutil.copy2(file, f"{self._folder}/{self._count}", follow_symlinks=False)
        self._room -= found.st_size
        return str(self._count)

    def _note(self, event: str, path: str, value: str | None = None) -> None:
        self._log.write(json.dumps([event, path, value]) + "\n")


def _inode(file: str) -> int | None:
    found = files.status(file)
    return found.st_ino if found else None


def _is_linked(file: str) -> bool:
    found = files.status(file)
    return bool(found and found.st_nlink > 1)


def _has_writer(file: str) -> bool | None:
    """Linux grants a read lease only on a file that nobody has open for writing. None if it grants none."""
    found = files.status(file)
    if not (found and stat.S_ISREG(found.st_mode)):
        return False
    try:
        with open(file, "rb") as opened:
            fcntl.fcntl(opened, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except BlockingIOError:
        return True
    except OSError:
        return None
    return False
