"""What is on disk now. Nothing here writes."""

import hashlib
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ...core.errors import StorageError, ToolError
from .paths import folders_of

MAX_FILE_BYTES = 20_000_000
_LINK = "link:"


@dataclass(frozen=True)
class Version:
    """Identifies what a file held. Where a file is absent, its version is None."""

    digest: str
    mode: int | None = field(default=None, compare=False)
    """The permissions. A file that exists keeps its own, unless the change is from other ones."""
    modified: int | None = field(default=None, compare=False)
    """The time to give it, in nanoseconds. An old build that looked new would not be built again."""

    @property
    def is_link(self) -> bool:
        return self.digest.startswith(_LINK)


@dataclass(frozen=True)
class Content:
    data: bytes = field(repr=False)
    """For a symbolic link, its target."""
    mode: int | None = None
    is_link: bool = False

    @cached_property
    def version(self) -> Version:
        return Version(_LINK * self.is_link + hashlib.sha256(self.data).hexdigest(), self.mode)


@dataclass(frozen=True)
class Transition:
    path: str
    before: Version | None
    after: Version | None

    def inverse(self) -> "Transition":
        return Transition(self.path, self.after, self.before)


@contextmanager
def file_errors(root: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"Cannot use {error.filename or root}: {error.strerror or error}.") from error


def status(root: Path, path: str) -> os.stat_result | None:
    """None if nothing is there, or if a folder on the way has become a link that may lead anywhere."""
    try:
        if any((root / folder).is_symlink() for folder in folders_of(path)):
            return None
        return (root / path).lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None


def version(root: Path, path: str) -> Version | None:
    found = status(root, path)
    if found and stat.S_ISLNK(found.st_mode):
        return link_at(root / path).version
    if not found or not stat.S_ISREG(found.st_mode):
        return None
    with (root / path).open("rb") as file:
        return Version(hashlib.file_digest(file, "sha256").hexdigest(), stat.S_IMODE(found.st_mode))


def read(root: Path, path: str) -> Content | None:
    try:
        found = status(root, path)
        if found is None:
            return None
        if stat.S_ISLNK(found.st_mode):
            return link_at(root / path)
        if not stat.S_ISREG(found.st_mode):
            kind = "a folder" if stat.S_ISDIR(found.st_mode) else "a pipe or device"
            raise ToolError(f"{path} is {kind}, not a file.")
        require_size(path, found.st_size)
        return Content((root / path).read_bytes(), stat.S_IMODE(found.st_mode))
    except OSError as error:
        raise ToolError(f"Cannot read {path[:200]}: {error.strerror}.") from error


def link_at(file: Path) -> Content:
    return Content(os.fsencode(os.readlink(file)), is_link=True)  # noqa: PTH115 - Path would tidy the text


def require_size(path: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise ToolError(f"{path} is {size / 1e6:.1f} MB; the limit is {MAX_FILE_BYTES // 10**6} MB a file.")


def nearest_folder(root: Path, path: str) -> Path:
    """The innermost folder of `path` that exists."""
    found = ((folder, status(root, folder)) for folder in folders_of(path))
    return next((root / folder for folder, info in found if info and stat.S_ISDIR(info.st_mode)), root)


def missing_folders(root: Path, path: str) -> list[str]:
    return [folder for folder in folders_of(path) if not (root / folder).is_dir()]


def is_read_only(file: Path) -> bool:
    """The permission bits count too: root may write anything, but the owner has said not to."""
    return not (file.stat().st_mode & 0o222 and os.access(file, os.W_OK))


def is_obstructed(root: Path, path: str, leaving: set[str]) -> bool:
    """Whether no file can be created at `path`, even after the files in `leaving` have gone."""
    for folder in folders_of(path):
        if (found := status(root, folder)) and not stat.S_ISDIR(found.st_mode):
            return folder not in leaving
    if status(root, path) is None:
        return False
    inside = {file.relative_to(root).as_posix() for file in (root / path).rglob("*") if not file.is_dir()}
    return not inside or not inside <= leaving
