"""What setup needs of this machine: memory, disk, a port, and one process at a time."""

import errno
import shutil
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from ..core.errors import SetupError, StorageError, Unobtainable
from ..core.models.window import gpu_memory, system_memory, usable_memory
from ..core.paths import state_dir
from ..core.scope import check_cancelled, notify
from .catalog import Model

Progress = Callable[[str, int, int], None]
"""What is being done, bytes done, and bytes in all (0 if unknown)."""
SPARE_DISK = 200_000_000
_WINDOW_BYTES = 1_100_000_000
"""The cache of 32,768 tokens, for the recommended models that are newer than the default."""


def show_size(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{max(size / 1e6, 1):.0f} MB"


def total_memory() -> int:
    return system_memory() + gpu_memory()


def runs_well(model: Model) -> bool:
    """The weights and a good window leave room for the user's own programs."""
    return model.size + _WINDOW_BYTES <= usable_memory(system_memory(), gpu_memory())


def memory_needed(model: Model) -> int:
    """The weights, the smallest window, and a gigabyte for everything else."""
    return int(model.size * 1.2) + 1_000_000_000


def require_memory(model: Model) -> None:
    if memory_needed(model) > total_memory():
        raise SetupError(
            f"{model.name} needs about {show_size(memory_needed(model))} of memory and this machine has "
            f"{show_size(total_memory())}. Choose a smaller model, or a server on another machine."
        )


def nearest_folder(path: Path) -> Path:
    """`path`, or the folder in which it would be made."""
    return next(folder for folder in (path, *path.parents) if folder.exists())


def require_disk(folder: Path, size: int) -> None:
    with writing_to(folder):
        free = shutil.disk_usage(nearest_folder(folder)).free
    if size + SPARE_DISK > free:
        raise Unobtainable(
            f"Setup needs {show_size(size + SPARE_DISK)} of disk in {folder}, and {show_size(free)} is free. "
            "Make room, or set MINI_CURSOR_HOME to a folder on another disk."
        )


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = " Make room, and run setup again." if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
        raise StorageError(f"Cannot write to {folder}: {error.strerror or error}.{advice}") from error


def port_problem(url: str) -> str | None:
    """Why a server could not listen at this loopback address."""
    parts = urlsplit(url)
    host, port = parts.hostname or "", parts.port or 80
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            return f"Port {port} is in use by another program"
        return f"Cannot listen on port {port}: {error.strerror}"
    return None


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"http://127.0.0.1:{probe.getsockname()[1]}"


@contextmanager
def exclusive(name: str, waiting: str) -> Iterator[None]:
    """One process at a time. The system drops the lock when its holder is killed."""
    lock = FileLock(state_dir() / f"{name}.lock")
    with writing_to(state_dir()):
        state_dir().mkdir(parents=True, exist_ok=True, mode=0o700)
        while not _acquired(lock):
            notify(waiting, once=True)
            check_cancelled()
    try:
        yield
    finally:
        lock.release()


def _acquired(lock: FileLock) -> bool:
    try:
        lock.acquire(timeout=0.3)
    except Timeout:
        return False
    return True
