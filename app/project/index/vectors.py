"""Filling in the vector layer, a slice at a time. The lock is never held while the model works."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...core.errors import ModelError
from ...core.scope import notify
from . import chroma
from .chunks import embedded_text
from .embedder import Embedder
from .refresh import Progress, no_progress
from .store import Store, open_store

WAITING = "chunks WHERE digest NOT IN (SELECT digest FROM vectors)"
EMBEDDED = "chunks WHERE digest IN (SELECT digest FROM vectors WHERE refused IS NULL)"
_SLICE_SECONDS = 10
"""The most work that a kill can lose."""
_SLICE_CHUNKS = 2000
_REQUEST_SECONDS = 1
_FIRST_REQUEST_CHUNKS = 4
_MOST_REQUEST_CHUNKS = 128


@dataclass
class _Slice:
    vectors: dict[str, list[float]] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)


def adopt(store: Store, embedder: Embedder) -> None:
    """Make this the index's model, and drop the vectors of any other."""
    before = store.get("model")
    if before != embedder.identity:
        if store.count("vectors"):
            notify(
                f"The embedding model changed from {before} to {embedder.identity}. Rebuilding the vectors."
            )
        chroma.discard(store)
        store.put("model", embedder.identity)


def fill(
    root: Path,
    embedder: Embedder,
    *,
    first: Sequence[int] = (),
    seconds: float = math.inf,
    progress: Progress = no_progress,
) -> None:
    """Embed the chunks that wait: those of the `first` files, then code, then tests and the rest."""
    with open_store(root) as store:
        adopt(store, embedder)
        waiting = _waiting(store, first)
        if not waiting and store.count(chroma.STALE):
            chroma.write(store, {})
    deadline, done = time.monotonic() + seconds, 0
    while done < len(waiting) and time.monotonic() < deadline:
        progress("Embedding", done, len(waiting))
        with open_store(root) as store:
            texts = [_text(store, digest) for digest in waiting[done : done + _SLICE_CHUNKS]]
        made = _Slice()
        try:
            for count in _embed(embedder, texts, made, min(deadline, time.monotonic() + _SLICE_SECONDS)):
                done += count
                progress("Embedding", done, len(waiting))
        finally:
            _save(root, embedder, made)


def _waiting(store: Store, first: Sequence[int]) -> list[str]:
    place = {file: number for number, file in enumerate(first)}
    select = f"""
        SELECT file, waiting.digest FROM (SELECT * FROM {WAITING}) waiting JOIN files ON files.id = file
        ORDER BY kind != 'code', waiting.id
    """
    rows = sorted(store.db.execute(select), key=lambda row: place.get(row[0], len(place)))
    return list(dict.fromkeys(digest for _, digest in rows))


def _text(store: Store, digest: str) -> tuple[str, str] | None:
    """None if another process has embedded or removed the chunk meanwhile."""
    select = """
        SELECT path, chunks.symbol, text FROM chunks
        JOIN files ON files.id = file JOIN chunk_words ON chunk_words.rowid = chunks.id
        WHERE chunks.digest = ? AND chunks.digest NOT IN (SELECT digest FROM vectors)
    """
    row = store.db.execute(select, (digest,)).fetchone()
    return (digest, embedded_text(*row)) if row else None


def _embed(
    embedder: Embedder, texts: list[tuple[str, str] | None], made: _Slice, deadline: float
) -> Iterator[int]:
    """Yields how many texts each request dealt with. Requests are sized to take about a second."""
    size = _FIRST_REQUEST_CHUNKS
    while texts:
        taken, texts = texts[:size], texts[size:]
        batch, started = dict(filter(None, taken)), time.monotonic()
        results = embedder.documents(list(batch.values())) if batch else []
        for digest, result in zip(batch, results, strict=True):
            if isinstance(result, ModelError):
                made.refused[digest] = str(result)
            else:
                made.vectors[digest] = result
        yield len(taken)
        now = time.monotonic()
        if now >= deadline:
            return
        fitting = size * min(_REQUEST_SECONDS, deadline - now) / max(now - started, 1e-3)
        size = max(1, min(int(fitting), 2 * size, _MOST_REQUEST_CHUNKS))


def _save(root: Path, embedder: Embedder, made: _Slice) -> None:
    if made.vectors:
        chroma.load_chroma()
    with open_store(root) as store:
        if store.get("model") == embedder.identity:
            store.db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", made.refused.items())
            if made.vectors:
                chroma.write(store, made.vectors)
