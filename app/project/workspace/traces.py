"""Reads what the tracer has left of a command: its logs, and its copies of the files."""

import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..tracer.files import KeptFiles, checksum
from . import disk
from .journal import Journal
from .touched import Touched


def traces_folder(journal: Journal) -> Path:
    """Holds a folder for each command that is being traced."""
    return journal.file.with_name("traces")


def read_trace(journal: Journal, folder: Path) -> Touched:
    root, touched = journal.root, Touched()
    copies: dict[str, Path | None] = {}
    left: dict[str, str] = {}
    for home, event, path, value in _events(folder):
        if event == "before":
            if (earlier := copies.get(path)) and (version := journal.keep(earlier.parent, earlier.name)):
                touched.displaced.append((path, version))
            copies[path] = home / value if value else None
        elif event == "folder":
            touched.folders.add(path)
        elif event in ("refused", "unkept"):
            (touched.refused if event == "refused" else touched.uncovered).append(path)
        if event == "left":
            left[path] = value
        else:
            left.pop(path, None)
    # A new folder may have turned out to be an environment or a cache.
    kept = KeptFiles(str(root), ())
    for path, copy in copies.items():
        is_saved_since = path in left and left[path] != checksum(str(root / path))
        if is_saved_since and left[path] == (checksum(str(copy)) if copy else ""):
            continue  # The command left the file as it found it.
        if copy and disk.version(copy.parent, copy.name) == disk.version(root, path):
            continue
        if copy or path in kept:
            touched.originals[path] = journal.keep(copy.parent, copy.name) if copy else None
            touched.unsure |= {path} if is_saved_since else set()
    return touched


def _events(folder: Path) -> Iterator[tuple[Path, str, str, str]]:
    """Each with the folder of its copy. A check may run several commands, and each has a log."""
    for log in sorted(folder.glob("*/log")):
        for line in log.read_bytes().splitlines():
            with suppress(ValueError):  # A kill or a full disk may have torn the last line.
                event, path, value = json.loads(line)
                yield log.parent, event, path, value


def has_ended(folder: Path) -> bool:
    """Whether a tracer has run for this folder, and is gone. It locks its log for as long as it lives."""
    logs = list(folder.glob("*/log"))
    if sys.platform != "win32":
        import fcntl

        for log in logs:
            with log.open() as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    return False
    return bool(logs)
