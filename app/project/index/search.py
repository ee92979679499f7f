"""One search from start to end: refresh, rank by words, embed a little, and fuse."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from ...core.errors import ModelError, SetupError
from ...core.scope import notify
from ...core.settings import Settings
from . import chroma, fusion, lexical, vectors
from .chunks import MAX_EMBEDDED_CHARACTERS
from .embedder import Embedder
from .refresh import refresh
from .store import open_store, rebuilding
from .words import title_of

NEIGHBOURS = 200
SMALL_BACKLOG = 32
"""A plain search embeds only when so few chunks wait. A task always does."""
_FEW_CHUNKS = 8
_SILENCE_SECONDS = 30
"""How long a search waits for the embedding model, which may have to load."""

T = TypeVar("T")


def search(
    root: Path,
    settings: Settings,
    query: str,
    count: int,
    *,
    frames: Sequence[tuple[str, int]] = (),
    for_task: bool = False,
    by_meaning: bool = True,
) -> fusion.Ranking:
    query = query.encode(errors="replace").decode().replace("\0", " ")
    return rebuilding(lambda: _search(root, settings, query, count, frames, for_task, by_meaning))


def vector_work(action: Callable[[], T]) -> T | str:
    """The action's result, or why there is none. Trouble with vectors never stops the lexical layer."""
    try:
        try:
            return action()
        except chroma.DamagedVectors as damage:
            notify(f"{damage} Rebuilding them.")
            return action()
    except (SetupError, ModelError, chroma.DamagedVectors) as error:
        notify(f"Search works by words alone. {error}", once=True)
        return str(error)


def _search(
    root: Path,
    settings: Settings,
    query: str,
    count: int,
    frames: Sequence[tuple[str, int]],
    for_task: bool,
    by_meaning: bool,
) -> fusion.Ranking:
    with open_store(root) as store:
        refresh(store)
        scores, version = lexical.score(store, query, frames, count), store.get("version")
        chunks = store.count(f"(SELECT 1 FROM chunks LIMIT {_FEW_CHUNKS + 1})")
        # In so little code, vectors could find no file that is not shown anyway, and they cost seconds.
        is_all_shown = for_task and chunks <= _FEW_CHUNKS and len(scores.files) in (0, store.count("files"))
    first = sorted(scores.files, key=scores.files.__getitem__, reverse=True)
    wanted = by_meaning and chunks and not is_all_shown and query.strip()
    nearest = vector_work(lambda: _nearest(root, settings, query, count, first, for_task)) if wanted else {}
    with open_store(root) as store:
        if store.get("version") != version:  # Another process refreshed it, so the ids are others now.
            scores = lexical.score(store, query, frames, count)
        ranking = fusion.fuse(store, query, scores, {} if isinstance(nearest, str) else nearest, count)
        if for_task and not ranking.hits:
            return fusion.fuse(store, query, lexical.overview(store), {}, count)
        return ranking


def _nearest(
    root: Path, settings: Settings, query: str, count: int, first: list[int], for_task: bool
) -> dict[str, float]:
    patience = min(settings.model_timeout, _SILENCE_SECONDS)
    embedder = Embedder.connect(settings.model_copy(update={"model_timeout": patience}))
    with open_store(root) as store:
        vectors.adopt(store, embedder)
        backlog = store.count(f"(SELECT 1 FROM {vectors.WAITING} LIMIT {SMALL_BACKLOG + 1})")
    if settings.embed_seconds and (for_task or backlog <= SMALL_BACKLOG):
        vectors.fill(root, embedder, first=first, seconds=settings.embed_seconds)
    with open_store(root) as store:
        if not store.count("(SELECT 1 FROM vectors WHERE refused IS NULL LIMIT 1)"):
            return {}
    vector = embedder.query(title_of(query)[:MAX_EMBEDDED_CHARACTERS])
    chroma.load_chroma()
    with open_store(root) as store:
        if store.get("model") != embedder.identity:
            return {}
        return chroma.nearest(store, vector, min(max(NEIGHBOURS, count), chroma.MAX_BATCH))
