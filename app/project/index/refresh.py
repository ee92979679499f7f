"""Bringing the lexical layer in line with the files."""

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
from .sources import Skipped, read_indexable, split_lines
from .store import Store
from .words import parts, with_parts

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the work done and the work in all."""

_FILTER = "2"
"""Raise it when the secrets filter finds more, and every file is read again."""
_FILES_PER_COMMIT = 500
_CLOCK_TICK_NS = 2_000_000_000
"""The coarsest file times in use. A file this fresh could change again and keep its stamp."""
_UNDECODABLE = re.compile("[\ud800-\udfff]")


@dataclass
class Refreshed:
    updated: int = 0
    removed: int = 0
    badly_named: list[str] = field(default_factory=list)


def no_progress(stage: str, done: int, total: int) -> None:
    """The default `Progress`."""


def refresh(store: Store, progress: Progress = no_progress) -> Refreshed:
    """Read the files whose size or times changed, and index those whose content did."""
    result, is_unfiltered = Refreshed(), store.get("filter") != _FILTER
    learn_secrets(store.root)
    known = memory().known
    if is_unfiltered:
        store.db.execute("UPDATE files SET stamp = ''")
    holds_secrets = _mark_files_with_new_secrets(store, known)
    may_hold_secrets = holds_secrets or (is_unfiltered and store.count("files") > 0)
    if holds_secrets and is_unfiltered:  # Earlier releases stored the text beside each vector.
        chroma.discard(store)
    unseen: dict[str, str] = dict(store.db.execute("SELECT path, stamp FROM files"))
    changed, now = [], time.time_ns()
    for path, entry in scan(store.root):
        check_cancelled()
        stamp = _stamp(entry, now)
        if unseen.pop(path, None) != stamp or not stamp:
            changed.append((path, stamp))
    if changed or unseen:
        store.put("version", str(now))
    for path in unseen:
        result.removed += _remove(store, path)
    for done, (path, stamp) in enumerate(changed, 1):
        check_cancelled()
        if _UNDECODABLE.search(path):
            result.badly_named.append(path)
        else:
            _update(store, path, stamp, result)
        if done % _FILES_PER_COMMIT == 0:
            store.db.commit()
        progress("Reading files", done, len(changed))
    if may_hold_secrets and (result.updated or result.removed):
        _wipe_deleted_text(store)
    if is_unfiltered:
        store.put("filter", _FILTER)
    if new := _new_secrets(store, known):
        store.put("hidden", " ".join([store.get("hidden") or "", *map(placeholder, new)]))
    store.db.commit()
    return result


def _new_secrets(store: Store, known: KnownValues) -> dict[str, str]:
    """Those that the index has not been cleared of. It lists the others by their placeholders."""
    hidden = store.get("hidden") or ""
    return {holder: secret for holder, secret in known.holders.items() if placeholder(holder) not in hidden}


def _mark_files_with_new_secrets(store: Store, known: KnownValues) -> bool:
    """A value may be put in `.env` after a file that holds it was indexed. That file is read again."""
    new = KnownValues(_new_secrets(store, known))
    if not new.holders:
        return False
    texts = store.db.execute(
        "SELECT file, text FROM chunks JOIN chunk_words ON chunk_words.rowid = chunks.id"
    )
    files = {(file,) for file, text in texts if any(new.spans(text))}
    store.db.executemany("UPDATE files SET stamp = '' WHERE id = ?", files)
    return bool(files)


def _wipe_deleted_text(store: Store) -> None:
    for table in ("chunk_words", "file_words"):
        store.db.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
    store.db.commit()
    store.db.execute("VACUUM")


def stem(path: str) -> str:
    """The last part of the name by which a file is imported."""
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    return posixpath.basename(folder) if name == "__init__" else name


def _stamp(entry: os.DirEntry[str], now: int) -> str:
    """Empty if only the content can tell."""
    try:
        status = entry.stat(follow_symlinks=False)
    except OSError:
        return ""
    modified, changed = status.st_mtime_ns, status.st_ctime_ns
    fresh = now - changed < _CLOCK_TICK_NS or abs(now - modified) < _CLOCK_TICK_NS
    return "" if fresh else f"{status.st_size} {modified} {changed}"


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
        kind = "test" if is_test_path(path) else "code" if language_of(path) else "other"
        _add(store, store.db.execute(insert, (path, stem(path), kind, stamp, digest)).lastrowid, path, text)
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
