"""Carries transitions out on disk. The journal has recorded them first."""

import hashlib
import os
import shutil
import stat
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from glob import escape
from pathlib import Path

from ...core.errors import StorageError, ToolError
from . import disk
from .disk import Transition, Version
from .journal import Journal
from .paths import folders_of


@dataclass(frozen=True)
class Writer:
    root: Path
    journal: Journal
    own_folders: Collection[str]
    """Folders that the run made. They go when their last file does."""

    def carry_out(self, transitions: list[Transition]) -> None:
        """Stage every file before touching any, so that a full disk stops us while all is as before."""
        leaving = {move.before: move.path for move in transitions if move.before and not move.after}
        arriving = [(move, move.after) for move in transitions if move.after]
        staged = [
            self._stage(move.path, after, None if move.before else leaving.pop(after, None))
            for move, after in arriving
        ]
        for move in transitions:
            if not move.after and self._is_due(move):
                (self.root / move.path).unlink()
        self._tidy(transitions)
        for (move, after), temporary in zip(arriving, staged, strict=True):
            if self._is_due(move):
                self._install(temporary, self.root / move.path)
                _set_mode_and_time(self.root / move.path, move.before, after)
            temporary.unlink(missing_ok=True)
        self._tidy(transitions)

    def separate(self, move: Transition) -> None:
        """Gives the name a file of its own with the same content, so that no other name changes with it."""
        if move.before and self._is_due(move):
            self._stage(move.path, move.before, None).replace(self.root / move.path)

    def clean_up(self, transitions: list[Transition]) -> None:
        """Remove what an interrupted `carry_out` left behind, and repair a file that it tore."""
        for move in transitions:
            for folder in (*folders_of(move.path), "."):
                temporary = self.root / folder / _temporary_name(move.path)
                if os.path.lexists(temporary):
                    self._mend(move)
                    temporary.unlink()
        self._tidy(transitions)

    def _is_due(self, move: Transition) -> bool:
        """False if the file is already as wanted, as a second hard link to it would be."""
        found = disk.version(self.root, move.path)
        if found not in (move.before, move.after):
            raise ToolError(f"{move.path} was changed by someone else just now. Read it again.")
        return found == move.before

    def _stage(self, path: str, version: Version, moved_from: str | None) -> Path:
        temporary = disk.nearest_folder(self.root, path) / _temporary_name(path)
        if version.is_link:
            temporary.symlink_to(os.fsdecode(self.journal.load(version)))
        elif not (moved_from and _hard_link(self.root / moved_from, temporary)):
            mode = 0o666 if version.mode is None else 0o600
            with (
                self.journal.open(version) as source,
                open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file,
            ):
                shutil.copyfileobj(source, file)
                file.flush()
                os.fsync(file.fileno())
            if version.mode is not None:
                with suppress(PermissionError):  # Some file systems have no permissions to set.
                    temporary.chmod(version.mode)
        return temporary

    def _install(self, temporary: Path, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        both_files = all(file.is_file() and not file.is_symlink() for file in (temporary, target))
        if both_files and not _can_stand_in(temporary, target):
            _overwrite(target, temporary.read_bytes())
        else:
            temporary.replace(target)
        _sync_folder(target.parent)

    def _mend(self, move: Transition) -> None:
        """A file that is written in place can be caught as a mixture of its two versions."""
        found = disk.version(self.root, move.path)
        if move.before and move.after and found and not found.is_link and found != move.after:
            before, file = self.journal.load(move.before), self.root / move.path
            if found != move.before and _is_mixture(file.read_bytes(), before, self.journal.load(move.after)):
                _overwrite(file, before)

    def _tidy(self, transitions: list[Transition]) -> None:
        for move in transitions:
            folder = disk.nearest_folder(self.root, move.path)
            if move.path.endswith(".py"):
                _drop_bytecode(folder, Path(move.path).stem)
            while folder.relative_to(self.root).as_posix() in self.own_folders and _remove_if_empty(folder):
                folder = folder.parent


def _set_mode_and_time(file: Path, before: Version | None, after: Version) -> None:
    with suppress(PermissionError):  # Only a file's owner may set them.
        if before and before.mode is not None and after.mode not in (None, before.mode):
            file.chmod(after.mode or 0)
        if after.modified and not after.is_link:
            os.utime(file, ns=(after.modified, after.modified))


def require_writable(root: Path, move: Transition) -> None:
    folder, file = disk.nearest_folder(root, move.path), root / move.path
    if disk.is_read_only(folder):
        raise StorageError(f"Cannot write {move.path}: its folder is read-only. Nothing was changed.")
    if move.before and move.after and not move.before.is_link and disk.is_read_only(file):
        raise StorageError(f"Cannot write {move.path}: it is read-only. Nothing was changed.")


def _temporary_name(path: str) -> str:
    """It follows from the path, so that recovery can find it."""
    return f".mini-cursor-{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}.tmp"


def _hard_link(source: Path, link: Path) -> bool:
    """A moved file stays the same file, with its owner and its other names, where the system allows."""
    try:
        link.hardlink_to(source)
    except (OSError, NotImplementedError):
        return False
    return True


def _can_stand_in(temporary: Path, target: Path) -> bool:
    """Give `temporary` the owner, mode and attributes of `target`. False if a rename would lose any."""
    old, new = target.stat(), temporary.stat()
    if old.st_nlink > 1:
        return False
    try:
        if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
            shutil.chown(temporary, old.st_uid, old.st_gid)
        shutil.copystat(target, temporary)
    except PermissionError:
        return False
    os.utime(temporary)
    return True


def _overwrite(target: Path, data: bytes) -> None:
    with target.open("r+b") as file:
        file.write(data)
        file.truncate()
        os.fsync(file.fileno())


def _is_mixture(data: bytes, one: bytes, other: bytes) -> bool:
    shorter, longer = sorted((one, other), key=len)
    if len(data) < len(shorter) or not longer.startswith(data[len(shorter) :], len(shorter)):
        return False
    return all(byte in pair for byte, *pair in zip(data, one, other, strict=False))


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows and some network file systems cannot do it.
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def _drop_bytecode(folder: Path, module: str) -> None:
    """Python trusts bytecode whose source has the same size and second, which a quick edit can match."""
    caches = [folder / "__pycache__"]
    if prefix := os.environ.get("PYTHONPYCACHEPREFIX"):
        caches.append(Path(prefix) / folder.relative_to(folder.anchor))
    for cache in caches:
        with suppress(OSError):
            if stat.S_ISDIR(cache.lstat().st_mode):
                for file in cache.glob(f"{escape(module)}.*.pyc"):
                    file.unlink()


def _remove_if_empty(folder: Path) -> bool:
    with suppress(OSError):
        (folder / "__pycache__").rmdir()
    with suppress(OSError):
        folder.rmdir()
        return True
    return False
