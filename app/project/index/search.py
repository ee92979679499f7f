"""One search from start to end: refresh, rank by words, embed a little, and fuse. A task waits for none."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from ...core.errors import ModelError, SetupError
from ...core.scope import notify
from ...core.settings import Settings
from ..known_secrets import learn_secrets
from . import background, chroma, fusion, lexical, vectors
from .chunks import MAX_EMBEDDED_CHARACTERS
from .embedder import Embedder
from .refresh import Backlog, Changed, catch_up, refresh, work_off
from .store import BusyIndex, Store, open_store, rebuilding, store_in_memory
from .words import title_of

NEIGHBOURS = 200
SMALL_BACKLOG = 32
"""A plain search embeds only when so few chunks wait."""
_FEW_CHUNKS = 8
_SILENCE_SECONDS = 30
"""How long a search waits for the embedding model, which may have to load."""

Frames = Sequence[tuple[str, int]]
T = TypeVar("T")


def search(
    root: Path, settings: Settings, query: str, count: int, *, for_prompt: bool = False
) -> fusion.Ranking:
    """Searches the whole project, however long indexing takes. With no match, a prompt gets an overview."""

    def attempt() -> fusion.Ranking:
        with open_store(root) as store:
            refresh(store)
        return _with_vectors(root, settings, _storable(query), count, (), for_prompt)

    background.stop(root)
    return rebuilding(attempt)


def search_at_once(
    root: Path,
    settings: Settings,
    query: str,
    count: int,
    *,
    frames: Frames,
    by_meaning: bool,
    sample: Callable[[], list[str]],
) -> fusion.Ranking:
    """Embeds no chunk. If the index is busy or far behind, it searches only the files of `sample`."""
    query = _storable(query)

    def attempt() -> fusion.Ranking | None:
        with open_store(root, wait=False) as store:
            if not catch_up(store):
                return None
            if not (by_meaning and _has_vectors(store)):
                return _by_words(store, query, count, frames)
        as_stored = settings.model_copy(update={"embed_seconds": 0})
        return _with_vectors(root, as_stored, query, count, frames, for_prompt=True)

    with suppress(BusyIndex):
        if ranking := rebuilding(attempt):
            return ranking
    with store_in_memory(root) as store:
        learn_secrets(root)
        work_off(store, Backlog([Changed(path) for path in sample()]))
        ranking = _by_words(store, query, count, frames)
    background.start(root)
    return ranking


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


def _storable(query: str) -> str:
    return query.encode(errors="replace").decode().replace("\0", " ")


def _has_vectors(store: Store) -> bool:
    return store.count("(SELECT 1 FROM vectors WHERE refused IS NULL LIMIT 1)") > 0


def _by_words(store: Store, query: str, count: int, frames: Frames) -> fusion.Ranking:
    ranking = fusion.fuse(store, query, lexical.score(store, query, frames, count), {}, count)
    return ranking if ranking.hits else _overview(store, query, count)


def _overview(store: Store, query: str, count: int) -> fusion.Ranking:
    return replace(fusion.fuse(store, query, lexical.overview(store), {}, count), is_overview=True)


def _with_vectors(
    root: Path, settings: Settings, query: str, count: int, frames: Frames, for_prompt: bool
) -> fusion.Ranking:
    with open_store(root) as store:
        scores, version = lexical.score(store, query, frames, count), store.get("version")
        chunks = store.count(f"(SELECT 1 FROM chunks LIMIT {_FEW_CHUNKS + 1})")
        # In so little code, vectors could find no file that is not shown anyway, and they cost seconds.
        is_all_shown = for_prompt and chunks <= _FEW_CHUNKS and len(scores.files) in (0, store.count("files"))
    first = sorted(scores.files, key=scores.files.__getitem__, reverse=True)
    wanted = chunks and not is_all_shown and query.strip()
    nearest = vector_work(lambda: _nearest(root, settings, query, count, first, for_prompt)) if wanted else {}
    with open_store(root) as store:
        if store.get("version") != version:  # Another process refreshed it, so the ids are others now.
            scores = lexical.score(store, query, frames, count)
        ranking = fusion.fuse(store, query, scores, {} if isinstance(nearest, str) else nearest, count)
        return _overview(store, query, count) if for_prompt and not ranking.hits else ranking


def _nearest(
    root: Path, settings: Settings, query: str, count: int, first: list[int], for_prompt: bool
) -> dict[str, float]:
    patience = min(settings.model_timeout, _SILENCE_SECONDS)
    embedder = Embedder.connect(settings.model_copy(update={"model_timeout": patience}))
    with open_store(root) as store:
        vectors.adopt(store, embedder)
        backlog = store.count(f"(SELECT 1 FROM {vectors.WAITING} LIMIT {SMALL_BACKLOG + 1})")
    if settings.embed_seconds and (for_prompt or backlog <= SMALL_BACKLOG):
        vectors.fill(root, embedder, first=first, seconds=settings.embed_seconds)
    with open_store(root) as store:
        if not _has_vectors(store):
            return {}
    vector = embedder.query(title_of(query)[:MAX_EMBEDDED_CHARACTERS])
    chroma.load_chroma()
    with open_store(root) as store:
        if store.get("model") != embedder.identity:
            return {}
        return chroma.nearest(store, vector, min(max(NEIGHBOURS, count), chroma.MAX_BATCH))
