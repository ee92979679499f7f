"""The journal's copies of files that are too large for a row of its database, named by their SHA-256."""

import hashlib
import os
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from ...core.errors import StorageError


@dataclass(frozen=True)
class LargeFiles:
    folder: Path

    def __contains__(self, digest: str) -> bool:
        return os.path.isfile(self.folder / digest)  # noqa: PTH113 - Path's raises on a damaged name

    def add(self, file: Path) -> str:
        """Returns the digest. It is taken of the copy, since the file may change meanwhile."""
        self.folder.mkdir(exist_ok=True, mode=0o700)
        part = self.folder / "part"
        try:
            shutil.copyfile(file, part)
            with part.open("r+b") as copy:
                os.fsync(copy.fileno())
            digest = _digest(part)
            part.replace(self.folder / digest)
        finally:
            part.unlink(missing_ok=True)
        return digest

    def open(self, digest: str) -> BinaryIO:
        if _digest(self.folder / digest) != digest:
            raise StorageError(f"The backup {self.folder / digest} is damaged. Nothing was changed.")
        return (self.folder / digest).open("rb")

    def size(self) -> int:
        return sum(file.stat().st_size for file in self.folder.glob("*"))

    def keep_only(self, digests: Collection[str]) -> None:
        for file in self.folder.glob("*"):
            if file.name not in digests:
                file.unlink()

    def adopt(self, other: "LargeFiles") -> None:
        for file in other.folder.glob("*"):
            self.add(file)


def _digest(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
