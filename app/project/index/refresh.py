"""Bringing the lexical layer in line with the files."""

import math
import os
import posixpath
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from ...core.known_values import KnownValues
from ...core.scope import check_cancelled
from ...core.secrets import memory, placeholder
from ..ignore import is_test_path, scan
from ..known_secrets import learn_secrets
from ..syntax import definitions, language_of
from . import chroma, chunks
from .sources import LARGE_BYTES, MAX_INDEXED_BYTES, Skipped, read_indexable, split_lines, why_not_source
from .store import Store
from .words import parts, with_parts

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the work done and the work in all."""

_FILTER = "2"
"""Raise it when the secrets filter finds more, and every file is read again."""
_WORDS = "2"
"""Raise it when text beyond ASCII is split otherwise, and the files that have some are indexed again."""
_FILES_PER_COMMIT = 500
_QUICK_WORK = 300_000
"""A few tenths of a second, which is less than starting a process for it would cost."""
_FILE_WORK = 500
"""What a file costs besides its text. Work is counted in bytes of text to index."""
_REMOVAL_WORK = 2000
_CLOCK_TICK_NS = 2_000_000_000
"""The coarsest file times in use. A file this fresh could change again and keep its stamp."""
_UNDECODABLE = re.compile("[\ud800-\udfff]")


@dataclass
class Refreshed:
    updated: int = 0
    removed: int = 0
    badly_named: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Changed:
    path: str
    stamp: str = ""
    work: int = 0


@dataclass
class Backlog:
    """How the files differ from the index."""

    changed: list[Changed] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    work: int = 0


def no_progress(stage: str, done: int, total: int) -> None:
    """The default `Progress`."""


def refresh(store: Store, progress: Progress = no_progress) -> Refreshed:
    """Read the files whose size or times changed, and index those whose content did."""
    result = work_off(store, find_backlog(store, with_large=True), progress)
    wipe_old_secrets(store)
    return result


def catch_up(store: Store) -> bool:
    """Refresh the index if that is quick, but for large files. False if it is not."""
    backlog = find_backlog(store, most_work=_QUICK_WORK)
    if backlog.work > _QUICK_WORK:
        return False
    work_off(store, backlog)
    wipe_old_secrets(store)
    return True


def find_backlog(store: Store, *, with_large: bool = False, most_work: float = math.inf) -> Backlog:
    """The search stops once it has found over `most_work`. A large file that is left out counts as gone."""
    _mark_files_to_filter_again(store)
    _mark_files_to_split_again(store)
    unseen: dict[str, str] = dict(store.db.execute("SELECT path, stamp FROM files"))
    backlog, now = Backlog(), time.time_ns()
    for path, entry in scan(store.root):
        check_cancelled()
        stamp, size = _stamp_and_size(entry, now)
        if stamp and unseen.get(path) == stamp:
            del unseen[path]
            continue
        size = 0 if size > MAX_INDEXED_BYTES or why_not_source(path) else size
        if with_large or size <= LARGE_BYTES:
            unseen.pop(path, None)
            backlog.changed.append(Changed(path, stamp, size + _FILE_WORK))
            backlog.work += size + _FILE_WORK
        if backlog.work > most_work:
            return backlog
    backlog.gone = list(unseen)
    backlog.work += _REMOVAL_WORK * len(unseen)
    return backlog


def work_off(store: Store, backlog: Backlog, progress: Progress = no_progress) -> Refreshed:
    result = Refreshed()
    if backlog.changed or backlog.gone:
        store.put("version", str(time.time_ns()))
    for path in backlog.gone:
        result.removed += _remove(store, path)
    for done, file in enumerate(backlog.changed, 1):
        check_cancelled()
        if _UNDECODABLE.search(file.path):
            result.badly_named.append(file.path)
        else:
            _update(store, file.path, file.stamp, result)
        if done % _FILES_PER_COMMIT == 0:
            store.db.commit()
        progress("Reading files", done, len(backlog.changed))
    store.db.commit()
    return result


def wipe_old_secrets(store: Store) -> None:
    """Call it once the index has no backlog. SQLite keeps deleted text in its file until it is vacuumed."""
    if store.get("to_wipe"):
        for table in ("chunk_words", "file_words"):
            store.db.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
        store.db.commit()
        store.db.execute("VACUUM")
        store.put("to_wipe", "")
        store.db.commit()


def _mark_files_to_filter_again(store: Store) -> None:
    is_unfiltered = store.get("filter") != _FILTER
    learn_secrets(store.root)
    new = _new_secrets(store, memory().known)
    holds_secrets = _mark_files_that_hold(store, KnownValues(new))
    if holds_secrets and is_unfiltered:  # Earlier releases stored the text beside each vector.
        chroma.discard(store)
    if holds_secrets or (is_unfiltered and store.count("files") > 0):
        store.put("to_wipe", "yes")
    if is_unfiltered:
        store.db.execute("UPDATE files SET stamp = ''")
        store.put("filter", _FILTER)
    if new:
        store.put("hidden", " ".join([store.get("hidden") or "", *map(placeholder, new)]))


def _mark_files_to_split_again(store: Store) -> None:
    if store.get("words") != _WORDS:
        for table in ("file_words", "path_words"):
            beyond_ascii = f"SELECT rowid FROM {table} WHERE length(text) < length(CAST(text AS BLOB))"
            store.db.execute(f"UPDATE files SET stamp = '', digest = 'stale' WHERE id IN ({beyond_ascii})")
        store.put("words", _WORDS)


def _new_secrets(store: Store, known: KnownValues) -> dict[str, str]:
    """The secrets that the index has not been cleared of. It lists the others by their placeholders."""
    hidden = store.get("hidden") or ""
    return {holder: secret for holder, secret in known.holders.items() if placeholder(holder) not in hidden}


def _mark_files_that_hold(store: Store, new: KnownValues) -> bool:
    """A value may be put in `.env` after a file that holds it was indexed. That file is read again."""
    if not new.holders:
        return False
    texts = store.db.execute(
        "SELECT file, text FROM chunks JOIN chunk_words ON chunk_words.rowid = chunks.id"
    )
    files = {(file,) for file, text in texts if any(new.spans(text))}
    store.db.executemany("UPDATE files SET stamp = '' WHERE id = ?", files)
    return bool(files)


def kind_of(path: str) -> str:
    return "test" if is_test_path(path) else "code" if language_of(path) else "other"


def stem(path: str) -> str:
    """The last part of the name by which a file is imported."""
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    return posixpath.basename(folder) if name == "__init__" else name


def _stamp_and_size(entry: os.DirEntry[str], now: int) -> tuple[str, int]:
    """The stamp is empty if only the content can tell."""
    try:
        status = entry.stat(follow_symlinks=False)
    except OSError:
        return "", 0
    modified, changed = status.st_mtime_ns, status.st_ctime_ns
    fresh = now - changed < _CLOCK_TICK_NS or abs(now - modified) < _CLOCK_TICK_NS
    return "" if fresh else f"{status.st_size} {modified} {changed}", status.st_size


def _update(store: Store, path: str, stamp: str, result: Refreshed) -> None:
    try:
        text = read_indexable(store.root, path)
    except Skipped as reason:
        result.removed += _remove(store, path)
        row = (path, stamp, str(reason))
        store.db.execute("INSERT INTO files (path, stamp, skipped) VALUES (?, ?, ?)", row)
        return
    digest = chunks.digest(text)
    same = store.db.execute("UPDATE files SET stamp = ? WHERE path = ? AND digest = ?", (stamp, path, digest))
    if not same.rowcount:
        _remove(store, path)
        insert = "INSERT INTO files (path, stem, kind, stamp, digest) VALUES (?, ?, ?, ?, ?)"
        file = store.db.execute(insert, (path, stem(path), kind_of(path), stamp, digest)).lastrowid
        _add(store, file, path, text)
        result.updated += 1


def _add(store: Store, file: int | None, path: str, text: str) -> None:
    db, found = store.db, definitions(path, text)
    names = [(file, each.short_name, each.name, each.start_line, each.end_line) for each in found]
    db.executemany("INSERT INTO definitions VALUES (?, ?, ?, ?, ?)", names)
    (last,) = db.execute("SELECT ifnull(max(id), 0) FROM chunks").fetchone()
    places, words = [], []
    for number, chunk in enumerate(chunks.split(split_lines(text), found), last + 1):
        digest = chunks.digest(chunks.embedded_text(path, chunk.symbol, chunk.text))
        places.append((number, file, chunk.symbol, chunk.start_line, chunk.end_line, digest))
        words.append((number, with_parts(chunk.symbol), chunk.text, parts(chunk.text)))
    db.executemany("INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?)", places)
    db.executemany("INSERT INTO chunk_words (rowid, symbol, text, parts) VALUES (?, ?, ?, ?)", words)
    whole = " ".join([text, *(row[-1] for row in words)])
    db.execute("INSERT INTO file_words (rowid, text) VALUES (?, ?)", (file, whole))
    name = with_parts(posixpath.splitext(path)[0])
    db.execute("INSERT INTO path_words (rowid, text) VALUES (?, ?)", (file, name))


def _remove(store: Store, path: str) -> bool:
    """Whether the file had been indexed. Its vectors go when Chroma is next written."""
    row = store.db.execute("SELECT id, digest FROM files WHERE path = ?", (path,)).fetchone()
    if row is None:
        return False
    for rows in (
        "chunk_words WHERE rowid IN (SELECT id FROM chunks WHERE file = ?)",
        "chunks WHERE file = ?",
        "definitions WHERE file = ?",
        "file_words WHERE rowid = ?",
        "path_words WHERE rowid = ?",
        "files WHERE id = ?",
    ):
        store.db.execute(f"DELETE FROM {rows}", row[:1])
    return row[1] is not None
