"""A file that is touched while a command runs, so that its time tells a later process when this one died."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from . import disk
from .journal import Journal
from .snapshots import changed_at

_BEAT_SECONDS = 0.1
_GRACE_NS = 400_000_000
"""A file that changed later than this after the last beat counts as the user's."""


@contextmanager
def beating(journal: Journal) -> Iterator[None]:
    done = threading.Event()

    def touch() -> None:
        with suppress(OSError):
            _file(journal).touch(mode=0o600)

    def beat() -> None:
        while not done.wait(_BEAT_SECONDS):
            touch()

    touch()
    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def changed_after_crash(journal: Journal, path: str) -> bool:
    last_beat = _file(journal).stat().st_mtime_ns if _file(journal).exists() else 0
    info = disk.status(journal.root, path) or disk.nearest_folder(journal.root, path).stat()
    return changed_at(info) > last_beat + _GRACE_NS


def _file(journal: Journal) -> Path:
    return journal.file.with_name("heartbeat")
