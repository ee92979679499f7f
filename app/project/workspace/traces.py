"""Reads what the tracer has left of a command: its logs, and its copies of the files."""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..tracer.files import KeptFiles, checksum, status
from . import disk
from .git_guard import Guarded
from .journal import Journal
from .touched import Touched


def traces_folder(journal: Journal) -> Path:
    """Holds a folder for each command that is being traced."""
    return journal.file.with_name("traces")


@dataclass
class _File:
    copy: Path | None = None
    """Of the version that the command found, if there was one."""
    displaced: list[Path] = field(default_factory=list)
    left: str | None = None
    """The checksum as the command left it, if that is known."""
    is_shared: bool = False

    def is_saved_since(self, file: Path) -> bool:
        return self.left not in (None, checksum(str(file)))

    def is_untouched(self, root: Path, path: str) -> bool:
        if self.is_saved_since(root / path):
            return self.left == (checksum(str(self.copy)) if self.copy else "")
        original = disk.version(self.copy.parent, self.copy.name) if self.copy else None
        return original == disk.version(root, path) if original else status(str(root / path)) is None


def read_trace(journal: Journal, folder: Path) -> Touched:
    root, touched = journal.root, Touched()
    for path, file in _changed_files(root, folder, touched).items():
        touched.originals[path] = journal.keep(file.copy.parent, file.copy.name) if file.copy else None
        earlier = (journal.keep(copy.parent, copy.name) for copy in file.displaced)
        touched.displaced += [(path, version) for version in earlier if version]
        if file.is_shared or file.is_saved_since(root / path):
            touched.unsure.add(path)
    return touched


def put_back_from_trace(root: Path, folder: Path) -> None:
    """For a command whose changes the journal had no room for."""
    guarded = Guarded.load(folder)
    for path, file in _changed_files(root, folder, Touched()).items():
        target = root / path
        if file.is_shared or file.is_saved_since(target) or guarded.git_folder_of(path):
            continue
        if disk.version(root, path):
            target.unlink()
        if file.copy and not disk.is_obstructed(root, path, set()):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file.copy, target, follow_symlinks=False)


def _changed_files(root: Path, folder: Path, touched: Touched) -> dict[str, _File]:
    """What else the logs say goes into `touched`."""
    files: dict[str, _File] = {}
    for home, event, path, value in _events(folder):
        if event == "before":
            file = files.setdefault(path, _File())
            file.displaced += [file.copy] if file.copy else []
            file.copy, file.left = home / value if value else None, None
        elif event in ("left", "again") and path in files:
            files[path].left = value
        elif event == "shared" and path in files:
            files[path].is_shared = True
        elif event == "folder":
            touched.folders.add(path)
        elif event in ("refused", "unkept"):
            paths = touched.refused if event == "refused" else touched.uncovered
            paths += [] if path in paths else [path]
    # A new folder may have turned out to be an environment or a cache.
    kept = KeptFiles(str(root), ())
    wanted = {path: file for path, file in files.items() if file.copy or path in kept}
    return {path: file for path, file in wanted.items() if not file.is_untouched(root, path)}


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
