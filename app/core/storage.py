"""Durable writes for our own stores: whole files replaced atomically, and append-only JSON Lines."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from .decoding import json_dict
from .errors import StorageError
from .paths import state_dir


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        # `mode` does not reach the parents that are made, and SQLite's files in them are readable by all.
        if path.is_relative_to(state := state_dir()) and state.stat().st_mode & 0o077:
            with suppress(PermissionError):  # Some file systems have no modes.
                state.chmod(0o700)
        yield
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def one_at_a_time(lock: Path) -> Iterator[None]:
    """Keeps other threads and processes out while a store is read and written back. It may be nested."""
    from filelock import FileLock

    with _writing(lock):
        held = FileLock(lock, is_singleton=True).acquire()
    with held:
        yield


def write_private(path: Path, data: bytes) -> None:
    """Replace `path` whole or not at all, readable by its owner alone."""
    with _writing(path):
        handle, name = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".part")
        try:
            with os.fdopen(handle, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            Path(name).replace(path)
        finally:
            Path(name).unlink(missing_ok=True)


def append_record(path: Path, record: dict[str, Any], *, sync: bool = True) -> None:
    """Add one line. If a crash tore the last one, start afresh so that only the torn record is lost."""
    line = json.dumps(record).encode() + b"\n"
    with _writing(path), open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        if file.seek(0, os.SEEK_END):
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":
                line = b"\n" + line
        file.write(line)
        file.flush()
        if sync:
            os.fsync(file.fileno())


def read_records(path: Path) -> Iterator[dict[str, Any]]:
    """The records of a JSON Lines file, without torn ones. A missing file has none."""
    return (record for _, record in numbered_records(path) if record is not None)


def numbered_records(path: Path) -> Iterator[tuple[int, dict[str, Any] | None]]:
    """Each line's number, with its record, or None if it is torn or damaged."""
    try:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                yield number, json_dict(line)
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as error:
        raise StorageError(f"Cannot read {path}: {error.strerror or error}.") from error


def require_format(path: Path, found: object, supported: int) -> None:
    if found != supported:
        raise StorageError(f"{path} has format {found}; this release reads {supported}. Upgrade Mini Cursor.")
