"""The folder that a run keeps while it can still be resumed."""

import hashlib
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from .. import __version__
from ..core.errors import SetupError, StorageError
from ..core.paths import workspace_state_dir

_probing = threading.Lock()
"""A probe takes a run's lock for a moment, which another probe would mistake for work."""


def runs_folder(root: Path) -> Path:
    return workspace_state_dir(root) / "runs"


@dataclass(frozen=True)
class Run:
    root: Path
    id: str

    @property
    def folder(self) -> Path:
        return runs_folder(self.root) / self.id

    @property
    def _lock_file(self) -> Path:
        return self.folder / "lock"

    @property
    def checkpoints(self) -> Path:
        return self.folder / f"checkpoints-{_release()}.sqlite"

    def has_checkpoints(self) -> bool:
        """Of any release."""
        return any(self.folder.glob("checkpoints-*.sqlite"))

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def is_claimed(self) -> bool:
        try:
            if self._lock_file.exists():
                with _probing, FileLock(self._lock_file, blocking=False):
                    pass
        except OSError as error:
            return isinstance(error, Timeout)
        return False

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Only one process may drive, discard or undo a run."""
        lock = FileLock(self._lock_file, timeout=0.5)  # The timeout outlasts the probe of `is_claimed`.
        try:
            self.folder.parent.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            lock.acquire()
        except Timeout:
            raise SetupError("That task is still running in another process. Stop it first.") from None
        except OSError as error:
            raise StorageError(f"Cannot write {self.folder}: {error.strerror}.") from error
        try:
            yield
        finally:
            lock.release()


@cache
def _release() -> str:
    """Changes with the graph's code: after a node is renamed, LangGraph resumes wrongly with no error."""
    sources = sorted((Path(__file__).parents[1] / "graph").rglob("*.py"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    return f"{__version__}-{digest[:12]}"
