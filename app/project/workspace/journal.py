"""The undo journal: one SQLite file for each workspace, in the user's state folder."""

import io
import json
import os
import sqlite3
import stat
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO, Literal

from ...core.errors import StorageError
from ...core.paths import workspace_state_dir
from ...core.scope import notify
from ...core.storage import require_format
from . import disk
from .disk import Content, Transition, Version
from .large_files import LargeFiles

FORMAT = 1
KEPT_RUNS = 100
MAX_BYTES = 10_000_000_000
_SEEN_SECONDS = 30 * 24 * 3600
_SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT, run TEXT, kind TEXT, step TEXT, pending INTEGER,
    transitions TEXT, folders TEXT, conflicts TEXT, result TEXT, process TEXT);
CREATE INDEX IF NOT EXISTS entries_of_run ON entries (run, step);
CREATE INDEX IF NOT EXISTS entries_pending ON entries (pending) WHERE pending;
CREATE TABLE IF NOT EXISTS blobs (digest TEXT PRIMARY KEY, data BLOB);
CREATE TABLE IF NOT EXISTS seen (
    run TEXT, path BLOB, digest TEXT, unread INTEGER, at REAL, PRIMARY KEY (run, path));
CREATE TABLE IF NOT EXISTS snapshot (id INTEGER PRIMARY KEY, data TEXT);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


@dataclass
class Entry:
    """One all-or-nothing change to the workspace."""

    run: str
    kind: Literal["edit", "command", "ignored", "check", "comparison", "rewind", "undo", "redo"]
    """`ignored` is what a command did to files that git ignores, and `check` is what a check wrote.

    A `comparison` is pending for as long as the old code is in place.
    """
    step: str | None = None
    pending: bool = True
    transitions: list[Transition] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    """The folders that it made."""
    conflicts: list[str] = field(default_factory=list)
    """Files that someone else changed too. On a command: changes that may not be its own, or have no copy."""
    result: str | None = None
    """What the step reported; None if that is not known."""
    process: tuple[int, float] | None = None
    """A command's process id and start time."""
    id: int | None = None


@dataclass(frozen=True)
class Seen:
    """The version of a file that the model was last shown."""

    digest: str
    unread: int
    """The first line that it has not been shown; 0 if it was shown them all."""


def journal_file(root: Path) -> Path:
    return workspace_state_dir(root) / "journal.sqlite"


@contextmanager
def opened(root: Path, *, create: bool = True) -> Iterator["Journal"]:
    """Without `create`, a workspace that has no journal gets an empty one in memory."""
    file = journal_file(root)
    with _reporting(file):
        if create:
            file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            if not file.exists():
                file.touch(mode=0o600)
        database = sqlite3.connect(file if file.exists() else ":memory:", timeout=60)
    with closing(database):
        yield Journal(root, file, database)


@contextmanager
def reading(root: Path) -> Iterator["Journal"]:
    """For showing how things stand. It never waits for a command to end, and never holds up a writer."""
    with opened(root, create=False) as journal:
        yield _Reader(root, journal.file, journal._database)


@contextmanager
def _reporting(file: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        reason = getattr(error, "strerror", None) or error
        damaged = type(error) is sqlite3.DatabaseError
        advice = " Delete it to go on; the undo history is lost with it." if damaged else ""
        raise StorageError(f"Cannot use the undo journal {file}: {reason}.{advice}") from error


class Journal:
    """Writes gather in a transaction. `save`, `drop` and `remember` make them durable."""

    def __init__(self, root: Path, file: Path, database: sqlite3.Connection) -> None:
        self.root, self.file, self._database = root, file, database
        self._large = LargeFiles(file.with_name("large"))
        database.text_factory = lambda data: data.decode(errors="replace")
        if found := self._sql("PRAGMA user_version")[0][0]:
            require_format(file, found, FORMAT)
        else:
            with _reporting(file):
                database.executescript(_SCHEMA)

    def _sql(self, statement: str, *values: object) -> list[Any]:
        with _reporting(self.file):
            return self._database.execute(statement, values).fetchall()

    def _commit(self) -> None:
        with _reporting(self.file):
            self._database.commit()

    def _entries(self, condition: str, *values: object) -> list[Entry]:
        found = []
        for row in self._sql(f"SELECT * FROM entries WHERE {condition} ORDER BY id", *values):
            with self.skipping_damage():
                found.append(_entry(*row))
        return found

    @contextmanager
    def skipping_damage(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, KeyError):
            notify(f"A record in {self.file} is damaged. Undo leaves out the change that it held.", once=True)

    def entries(self, run: str, after: int = 0) -> list[Entry]:
        return self._entries("run = ? AND id > ?", run, after)

    def since(self, position: int) -> list[Entry]:
        """The entries of all runs, from that one on."""
        return self._entries("id >= ?", position)

    def undos(self) -> list[Entry]:
        """Of whole runs and of single files, redone or not."""
        return self._entries("kind = 'undo' OR (kind = 'rewind' AND step IS NOT NULL)")

    def pending(self) -> list[Entry]:
        return self._entries("pending")

    def step(self, run: str, step: str) -> Entry | None:
        return next(reversed(self._entries("run = ? AND step = ?", run, step)), None)

    def position(self, run: str) -> int:
        return int(self._sql("SELECT max(id) FROM entries WHERE run = ?", run)[0][0] or 0)

    def end(self) -> int:
        """The position of the latest entry of any run."""
        return int(self._sql("SELECT max(id) FROM entries")[0][0] or 0)

    def folders(self, run: str) -> set[str]:
        return {folder for entry in self.entries(run) for folder in entry.folders}

    def runs(self) -> list[str]:
        """The most recently active first."""
        return [run for (run,) in self._sql("SELECT run FROM entries GROUP BY run ORDER BY max(id) DESC")]

    def save(self, *entries: Entry) -> None:
        for entry in entries:
            self._insert(entry)
        self._commit()

    def _insert(self, entry: Entry) -> None:
        moves = [(move.path, _plain(move.before), _plain(move.after)) for move in entry.transitions]
        self._sql(
            "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(entry.id, entry.run, entry.kind, entry.step, entry.pending),
            *map(json.dumps, (moves, entry.folders, entry.conflicts, entry.result, entry.process)),
        )
        entry.id = self._sql("SELECT last_insert_rowid()")[0][0]

    def drop(self, entry: Entry) -> None:
        self._sql("DELETE FROM entries WHERE id = ?", entry.id)
        self._commit()

    def store(self, content: Content) -> Version:
        digest = content.version.digest
        if not self._sql("SELECT 1 FROM blobs WHERE digest = ?", digest):
            self._sql("INSERT INTO blobs VALUES (?, ?)", digest, zlib.compress(content.data, 1))
        return content.version

    def keep(self, folder: Path, path: str) -> Version | None:
        """Stores a file or a link of any size, if one is there. Raises OSError if it cannot be read."""
        found = disk.status(folder, path)
        if not found or not (stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode)):
            return None
        mode = stat.S_IMODE(found.st_mode)
        if stat.S_ISLNK(found.st_mode):
            version = self.store(disk.link_at(folder / path))
        elif found.st_size > disk.MAX_FILE_BYTES:
            version = Version(self._large.add(folder / path), mode)
        else:
            version = self.store(Content((folder / path).read_bytes(), mode))
        return replace(version, modified=found.st_mtime_ns)

    def is_large(self, version: Version | None) -> bool:
        """A large version is only ever streamed."""
        return version is not None and version.digest in self._large

    def open(self, version: Version) -> BinaryIO:
        return self._large.open(version.digest) if self.is_large(version) else io.BytesIO(self.load(version))

    def load(self, version: Version) -> bytes:
        if self.is_large(version):
            with self.open(version) as file:
                return file.read()
        for (packed,) in self._sql("SELECT data FROM blobs WHERE digest = ?", version.digest):
            with suppress(zlib.error):
                content = Content(zlib.decompress(packed), is_link=version.is_link)
                if content.version == version:
                    return content.data
        raise StorageError(f"A backup is missing or damaged in {self.file}. Nothing was changed.")

    def seen(self, run: str, path: str) -> Seen | None:
        rows = self._sql("SELECT digest, unread FROM seen WHERE run = ? AND path = ?", run, os.fsencode(path))
        return Seen(*rows[0]) if rows else None

    def remember(self, run: str, path: str, seen: Seen) -> None:
        row = (run, os.fsencode(path), seen.digest, seen.unread, time.time())
        self._sql("INSERT OR REPLACE INTO seen VALUES (?, ?, ?, ?, ?)", *row)
        self._commit()

    def follow(self, run: str, move: Transition) -> None:
        """Our own change to a file leaves the model knowing it as well as it did before."""
        key = (run, os.fsencode(move.path))
        if move.before and move.after:
            update = "UPDATE seen SET digest = ? WHERE digest = ? AND run = ? AND path = ?"
            self._sql(update, move.after.digest, move.before.digest, *key)
        else:
            self._sql("DELETE FROM seen WHERE run = ? AND path = ?", *key)

    def snapshot(self) -> dict[str, Any]:
        """The workspace before the latest untraced command. Its `files` map to `[stamp, digest, mode]`."""
        for (data,) in self._sql("SELECT data FROM snapshot"):
            with suppress(ValueError, TypeError, KeyError):  # A damaged one is taken again.
                snapshot = dict(json.loads(data))
                files = dict(snapshot["files"]).items()
                return snapshot | {
                    "files": {path: (stamp, digest, mode) for path, (stamp, digest, mode) in files}
                }
        return {"files": {}}

    def keep_snapshot(self, snapshot: dict[str, Any]) -> None:
        self._sql("INSERT OR REPLACE INTO snapshot VALUES (1, ?)", json.dumps(snapshot))

    def adopt(self, file: Path) -> None:
        """Take in another journal's runs, as older than our own."""
        if not file.exists():
            return
        with _reporting(file), closing(sqlite3.connect(file)) as database:
            other, known = Journal(self.root, file, database), set(self.runs())
            older = [entry for entry in other._entries("1") if entry.run not in known]
            for row in database.execute("SELECT digest, data FROM blobs"):
                self._sql("INSERT OR IGNORE INTO blobs VALUES (?, ?)", *row)
            self._large.adopt(other._large)
        newer = self._entries("1")
        self._sql("DELETE FROM entries")
        self.save(*(replace(entry, id=None) for entry in (*older, *newer)))

    def prune(self) -> None:
        """Forget the older runs. It waits for twice as many as it keeps, so that its cost is spread thin."""
        runs = self.runs()
        size = self._sql("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")[0][0]
        if len(runs) < 2 * KEPT_RUNS and size + self._large.size() <= MAX_BYTES:
            return
        kept = (len(runs) + 1) // 2
        self._sql(
            "DELETE FROM entries WHERE run IN (SELECT value FROM json_each(?))", json.dumps(runs[kept:])
        )
        self._sql("DELETE FROM seen WHERE at < ?", time.time() - _SEEN_SECONDS)
        wanted = {digest for _, digest, _ in self.snapshot()["files"].values() if digest}
        wanted.update(_digests(self._entries("1")))
        self._sql(
            "DELETE FROM blobs WHERE digest NOT IN (SELECT value FROM json_each(?))", json.dumps([*wanted])
        )
        self._commit()
        self._large.keep_only(wanted)
        if len(runs) > kept:
            notify(
                f"The undo history is full. The oldest {len(runs) - kept} runs can no longer be undone, "
                f"and the latest {kept} still can."
            )


class _Reader(Journal):
    """Keeps the versions that a merge works out in memory."""

    def __init__(self, root: Path, file: Path, database: sqlite3.Connection) -> None:
        super().__init__(root, file, database)
        self._unsaved: dict[Version, bytes] = {}

    def store(self, content: Content) -> Version:
        self._unsaved[content.version] = content.data
        return content.version

    def load(self, version: Version) -> bytes:
        return self._unsaved[version] if version in self._unsaved else super().load(version)


def _plain(version: Version | None) -> tuple[str | int | None, ...] | None:
    if version and version.modified:
        return version.digest, version.mode, version.modified
    return (version.digest, version.mode) if version else None


def _entry(number: int, run: str, kind: Any, step: str | None, pending: int, *packed: str) -> Entry:
    """Raises ValueError or TypeError for a damaged row."""
    moves, folders, conflicts, result, process = map(json.loads, packed)
    transitions = [Transition(path, old and Version(*old), new and Version(*new)) for path, old, new in moves]
    paths = [*(move.path for move in transitions), *folders, *conflicts]
    if any(path.startswith("/") or "\0" in path for path in map(str, paths)):
        raise ValueError("not a path in the workspace")
    process = process and tuple(process)
    return Entry(run, kind, step, bool(pending), transitions, folders, conflicts, result, process, number)


def _digests(entries: Iterable[Entry]) -> Iterator[str]:
    for entry in entries:
        for move in entry.transitions:
            yield from (version.digest for version in (move.before, move.after) if version)
