"""The index's SQLite file: its tables, its lock across processes, and starting again after damage."""

import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ...core.errors import StorageError
from ...core.paths import workspace_state_dir
from ...core.scope import check_cancelled, notify
from .location import claim_folder

FORMAT = 1
DATABASE = "lexical.sqlite3"
_QUIET_WAIT_SECONDS = 2
_BRIEF_WAIT_SECONDS = 0.05
_CACHE_KILOBYTES = 32_000
_WORDS = "tokenize = 'porter unicode61'"
_SCHEMA = f"""
BEGIN;
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE files (
    id INTEGER PRIMARY KEY, path TEXT UNIQUE, stem TEXT, kind TEXT, stamp TEXT, digest TEXT, skipped TEXT
);
CREATE INDEX files_by_stem ON files (stem);
CREATE TABLE chunks (
    id INTEGER PRIMARY KEY, file INTEGER, symbol TEXT, start_line INTEGER, end_line INTEGER, digest TEXT
);
CREATE INDEX chunks_by_file ON chunks (file);
CREATE INDEX chunks_by_digest ON chunks (digest);
CREATE TABLE definitions (file INTEGER, name TEXT, symbol TEXT, start_line INTEGER, end_line INTEGER);
CREATE INDEX definitions_by_file ON definitions (file);
CREATE INDEX definitions_by_name ON definitions (name);
CREATE TABLE vectors (digest TEXT PRIMARY KEY, refused TEXT) WITHOUT ROWID;
CREATE VIRTUAL TABLE chunk_words USING fts5 (symbol, text, parts, {_WORDS});
CREATE VIRTUAL TABLE file_words USING fts5 (text, {_WORDS});
CREATE VIRTUAL TABLE path_words USING fts5 (text, {_WORDS});
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_NOT_DAMAGE = {
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_NOMEM,
}

T = TypeVar("T")


class DamagedIndex(StorageError):
    """The index was thrown away. Opening it again gives an empty one."""


class BusyIndex(StorageError):
    """Another thread or process has the index, and the caller would not wait."""


@dataclass(frozen=True)
class Store:
    root: Path
    folder: Path
    db: sqlite3.Connection

    def get(self, key: str) -> str | None:
        row = self.db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return str(row[0]) if row else None

    def put(self, key: str, value: str) -> None:
        self.db.execute("REPLACE INTO meta VALUES (?, ?)", (key, value))

    def count(self, rows: str) -> int:
        return int(self.db.execute(f"SELECT count(*) FROM {rows}").fetchone()[0])


@contextmanager
def open_store(root: Path, *, wait: bool = True) -> Iterator[Store]:
    """The index, for this thread alone. Chroma, which loses vectors when shared, is opened only in here."""
    try:
        with _locked(root, wait):
            folder = claim_folder(root)
            try:
                with closing(sqlite3.connect(folder / DATABASE)) as db, db:
                    _prepare(db)
                    yield Store(root, folder, db)
            except sqlite3.DatabaseError as error:
                raise _discard(folder, error) from error
            except (UnicodeDecodeError, TypeError, KeyError, AttributeError) as error:
                # SQLite has no checksums, so a wrong byte may show only as a wrong row, or as none.
                damage = sqlite3.DatabaseError(f"{folder / DATABASE} seems damaged ({error!r:.80})")
                raise _discard(folder, damage) from error
    except OSError as error:
        raise StorageError(f"Cannot keep the index: {error}.") from error


@contextmanager
def store_in_memory(root: Path) -> Iterator[Store]:
    """An empty index that leaves nothing behind. It has no vectors."""
    with closing(sqlite3.connect(":memory:")) as db:
        _prepare(db)
        yield Store(root, Path(), db)


def typed(row: tuple[Any, ...], *types: type) -> tuple[Any, ...]:
    """Checks a row's types while the store is open, since damage would not be noticed afterwards."""
    if tuple(map(type, row)) != types:
        raise TypeError("a value has the wrong type")
    return row


def rebuilding(action: Callable[[], T]) -> T:
    """Run an action that refreshes the index and uses it; once more if it finds the index unusable."""
    try:
        return action()
    except DamagedIndex as damage:
        notify(f"{damage} Rebuilding it.")
        return action()


def _prepare(db: sqlite3.Connection) -> None:
    # The rollback journal covers a kill. What a power cut damages can be rebuilt.
    db.execute("PRAGMA synchronous = OFF")
    db.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
    found = db.execute("PRAGMA user_version").fetchone()[0]
    if found == 0:
        db.executescript(_SCHEMA)
    elif found != FORMAT:
        raise sqlite3.DatabaseError(f"it has format {found}, and this release reads {FORMAT}")


def _discard(folder: Path, error: sqlite3.DatabaseError) -> StorageError:
    if getattr(error, "sqlite_errorcode", 0) & 0xFF in _NOT_DAMAGE:
        return StorageError(f"Cannot use the index in {folder}: {error}.")
    shutil.rmtree(folder)
    return DamagedIndex(f"The index cannot be used: {error}.")


@contextmanager
def _locked(root: Path, wait: bool) -> Iterator[None]:
    from filelock import FileLock, Timeout

    folder = workspace_state_dir(root)
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    lock, started = FileLock(folder / "index.lock"), time.monotonic()
    while not lock.is_locked:
        check_cancelled()
        try:
            lock.acquire(timeout=0.2 if wait else _BRIEF_WAIT_SECONDS, poll_interval=0.02)
        except Timeout:
            if not wait:
                raise BusyIndex("The index is in use.") from None
            if time.monotonic() - started > _QUIET_WAIT_SECONDS:
                notify("Waiting for another process that is updating the index.", once=True)
    try:
        yield
    finally:
        lock.release()
