"""Builds the word index in a process of the lowest priority, which shares no interpreter lock with a task."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ...core.secrets import know, memory
from .refresh import Backlog, find_backlog, wipe_old_secrets, work_off
from .store import open_store, rebuilding

_SLICE_WORK = 1_000_000
"""About a second of CPU time. The index's lock is let go between slices."""
_PAUSE_SECONDS = 0.05
_PROGRAM = f"import sys; sys.path.insert(0, sys.argv[1]); from {__name__} import main; main(sys.argv[2])"

_builders: dict[Path, "subprocess.Popen[bytes]"] = {}
_lock = threading.Lock()


def start(root: Path) -> None:
    """Starts the builder of this workspace, unless it is running already."""
    with _lock, suppress(OSError):
        if not is_running(root):
            _end(root)
            _builders[root] = _launch(root)


def is_running(root: Path) -> bool:
    builder = _builders.get(root)
    return builder is not None and builder.poll() is None


def stop(root: Path) -> None:
    """Ends the builder, for a caller that needs the whole index now. At most one slice is lost."""
    with _lock:
        _end(root)


def _end(root: Path) -> None:
    if builder := _builders.pop(root, None):
        builder.kill()
        builder.communicate()


def _launch(root: Path) -> "subprocess.Popen[bytes]":
    builder = subprocess.Popen(
        [sys.executable, "-P", "-c", _PROGRAM, Path(__file__).parents[3], root],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        start_new_session=True,
        creationflags=getattr(subprocess, "IDLE_PRIORITY_CLASS", 0),
    )
    with suppress(OSError):
        if builder.stdin:  # Only we know the secrets that the user typed.
            builder.stdin.write(json.dumps(memory().known.holders).encode() + b"\n")
        if sys.platform != "win32":
            os.setpriority(os.PRIO_PROCESS, builder.pid, 19)
    return builder


def main(folder: str) -> None:
    """Finishes the slice in progress when Mini Cursor ends, so even the shortest task indexes one."""
    know(json.loads(sys.stdin.readline()))
    parent = threading.Thread(target=os.read, args=(sys.stdin.fileno(), 1), daemon=True)
    parent.start()
    rebuilding(lambda: _build(Path(folder), parent))


def _build(root: Path, parent: threading.Thread) -> None:
    with open_store(root) as store:
        backlog = find_backlog(store)
    for part in _slices(backlog):
        with open_store(root) as store:
            work_off(store, part)
        time.sleep(_PAUSE_SECONDS)
        if not (parent.is_alive() and root.is_dir()):
            return
    with open_store(root) as store:
        wipe_old_secrets(store)


def _slices(backlog: Backlog) -> Iterator[Backlog]:
    part = Backlog(gone=backlog.gone)
    for file in backlog.changed:
        part.changed.append(file)
        part.work += file.work
        if part.work >= _SLICE_WORK:
            yield part
            part = Backlog()
    yield part
