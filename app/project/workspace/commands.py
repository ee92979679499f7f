"""Finds out which files a command changed, by comparing the workspace with its snapshot."""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from ...core.errors import ToolError
from ...core.scope import notify
from ...core.storage import write_private
from ...core.tokens import listed
from . import disk
from .disk import Transition, Version
from .journal import Entry, Journal, journal_file
from .paths import folders_of
from .snapshots import changed_at, listing, stamp_of, take_snapshot

EVERYTHING = "."
"""Stands for a command's changes where the files are too many even to list."""
MOVED_HEAD = "git:"
"""Before the id of a command that moved git's HEAD, as the step of the entry that says so."""
_BEAT_SECONDS = 0.1
_GRACE_NS = 400_000_000


@dataclass(frozen=True)
class HeadMove:
    """What a commit, a merge or a checkout does not account for."""

    uncommitted: list[str]
    """Files that the run had changed, and that git does not hold."""
    authored: list[str]
    """Tests and protected files that the command may have written itself, and then committed."""


@dataclass(frozen=True)
class CommandStep:
    """What the caller tells the journal while a command runs."""

    journal: Journal
    entry: Entry

    def started(self, pid: int) -> None:
        import psutil

        with suppress(psutil.Error):  # It may have ended already.
            self.entry.process = (pid, psutil.Process(pid).create_time())
            self.journal.save(self.entry)

    def earlier_paths(self) -> set[str]:
        """The files that the run changed before this command."""
        return {move.path for entry in self.journal.entries(self.entry.run) for move in entry.transitions}

    def moved_head(self, move: HeadMove) -> None:
        """The command made a commit, a merge or a checkout. An empty entry after its own records that."""
        step, result = f"{MOVED_HEAD}{self.entry.id}", json.dumps(asdict(move))
        self.journal.save(Entry(self.entry.run, "command", step, pending=False, result=result))

    def finished(self, result: str) -> None:
        self.entry.result = result
        self.journal.save(self.entry)


@contextmanager
def watched(journal: Journal, entry: Entry, about: str) -> Iterator[CommandStep]:
    """Journal a command before it starts, and its changes when it ends.

    `about` is text that names the files which it is expected to write.
    """
    take_snapshot(journal, lambda: _first_beat(journal.root))
    journal.save(entry)
    try:
        with _beating(_heartbeat(journal.root)):
            yield CommandStep(journal, entry)
    finally:
        record_changes(journal, entry, interrupted=False, about=about)


def record_changes(journal: Journal, entry: Entry, *, interrupted: bool, about: str = "") -> None:
    root, snapshot = journal.root, journal.snapshot()
    before, now, uncovered = snapshot["files"], listing(root), []
    if "started" in snapshot:
        changed = [
            path
            for path in sorted({*before, *(now or ())})
            if not (path in before and now and path in now and before[path][0] == stamp_of(now[path]))
        ]
        # After a crash, what changed once we had stopped running may be the user's own work.
        deadline = _last_beat(root) + _GRACE_NS if interrupted else None
        uncovered = _attribute(journal, entry, _Before(before, snapshot["started"], deadline), changed)
        made = {folder for move in entry.transitions if not move.before for folder in folders_of(move.path)}
        entry.folders = sorted(made - set(snapshot["folders"]))
    if uncovered:
        notify(f"Undo will not cover the changes to {listed(uncovered, 5)}.")
    if now is None or "started" not in snapshot:
        notify("This folder has too many files to see what a command changes, or to undo that.", once=True)
        uncovered.append(EVERYTHING)
    entry.conflicts = [*uncovered, *_unexplained(entry, about)]
    entry.pending = False
    journal.save(entry)


def _unexplained(entry: Entry, about: str) -> list[str]:
    """Files written while the command ran that nothing names. The user may have saved them."""
    words = {word.removeprefix("./").rstrip("/") for word in re.findall(r"""[^\s'"=<>|;&(),]+""", about)}
    globs = [word for word in words if "*" in word and word.strip("*./")]

    def is_named(path: str) -> bool:
        names = {path, path.rpartition("/")[2], *(set(folders_of(path)) & set(entry.folders))}
        is_spelt_out = " " in path and path in about
        return is_spelt_out or bool(names & words) or any(fnmatchcase(path, glob) for glob in globs)

    return [move.path for move in entry.transitions if move.after and not is_named(move.path)]


@dataclass(frozen=True)
class _Before:
    files: dict[str, tuple[str, str | None, int | None]]
    started: int
    deadline: int | None


def _attribute(journal: Journal, entry: Entry, before: _Before, paths: list[str]) -> list[str]:
    """Add the command's changes to `entry`, and return the changed files that undo cannot take back."""
    root, uncovered = journal.root, []
    known = {digest for _, digest, _ in before.files.values()}
    for path in paths:
        _, digest, mode = before.files.get(path, ("", None, None))
        old = Version(digest, mode) if digest else None
        try:
            content = None if (root / path).is_dir() else disk.read(root, path)
            info = disk.status(root, path) or disk.nearest_folder(root, path).stat()
        except (ToolError, OSError):
            uncovered.append(path)
            continue
        if old and content and content.version == old:
            continue
        # An old file can seem new because a rule stopped ignoring it. Undo must not delete it.
        is_new = (
            path not in before.files
            and content
            and (info.st_mtime_ns >= before.started or content.version.digest in known)
        )
        if (old or is_new) and (before.deadline is None or changed_at(info) <= before.deadline):
            entry.transitions.append(Transition(path, old, journal.store(content) if content else None))
        else:
            uncovered.append(path)
    return uncovered


def _heartbeat(root: Path) -> Path:
    return journal_file(root).with_name("heartbeat")


def _first_beat(root: Path) -> int:
    write_private(_heartbeat(root), b"")
    return _last_beat(root)


def _last_beat(root: Path) -> int:
    return _heartbeat(root).stat().st_mtime_ns if _heartbeat(root).exists() else 0


@contextmanager
def _beating(file: Path) -> Iterator[None]:
    """Keep touching `file`, so that its time tells a later process when this one died."""
    done = threading.Event()

    def beat() -> None:
        while not done.wait(_BEAT_SECONDS):
            with suppress(OSError):
                file.touch()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
