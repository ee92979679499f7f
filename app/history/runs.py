"""The folder that a run keeps while it can still be resumed."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from .. import __version__
from ..core.errors import SetupError, StorageError
from ..core.paths import workspace_state_dir


@dataclass(frozen=True)
class Run:
    root: Path
    id: str

    @property
    def folder(self) -> Path:
        return workspace_state_dir(self.root) / "runs" / self.id

    @property
    def checkpoints(self) -> Path:
        return self.folder / f"checkpoints-{_release()}.sqlite"

    def has_checkpoints(self) -> bool:
        """Of any release."""
        return any(self.folder.glob("checkpoints-*.sqlite"))

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Only one process may drive, discard or undo a run."""
        # The web server takes the lock for a moment, to see whether the run is being driven.
        lock = FileLock(self.folder / "lock", timeout=0.5)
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
