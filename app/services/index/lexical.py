"""Scoring files and chunks by their words, names and paths. No model is needed."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from heapq import nlargest

from . import mentions
from .store import Store
from .words import MAX_QUERY_CHARACTERS, query_terms

Scores = dict[int, float]

WEIGHTS = {"text": 1.0, "chunk": 1.0, "names": 0.4, "path": 0.3, "defines": 0.5, "named": 0.4, "frame": 0.3}
"""What each signal, scaled to at most 1, adds to a file's score."""
KIND_FACTORS = {"code": 1.0, "test": 0.6, "other": 0.75}
CANDIDATES = 50
MAX_TERMS = 40
_SYMBOL_WEIGHT = 3
_ABOUT_TESTS = re.compile(r"\b(?:add|write|new|which|where|what)\b[^.\n]{0,30}\btests?\b", re.IGNORECASE)


@dataclass(frozen=True)
class Lexical:
    files: Scores
    chunks: Scores
    """The matching chunks of those files."""


def score(store: Store, query: str, frames: Sequence[tuple[str, int]], files: int) -> Lexical:
    """The best files: `files` of them, or more."""
    query = query[:MAX_QUERY_CHARACTERS]
    terms = _telling_terms(store, query)
    named = mentions.named_definitions(store, query).values()
    framed = mentions.frame_places(store, [*mentions.frames_in(query), *frames])
    signals = {
        "text": _scaled(_bm25(store, "file_words", terms)),
        "names": _scaled(_bm25(store, "name_words", terms)),
        "path": _scaled(_bm25(store, "path_words", terms)),
        "defines": _scaled(_added(_by_file(places) for places in named), at_least=1),
        "named": mentions.named_files(store, query),
        "frame": _by_file(framed),
    }
    rough = _total(signals)
    rough = with_priors(store, query, {file: rough[file] for file in _best(rough, 10 * CANDIDATES + files)})
    owners = chunk_owners(store, _best(rough, max(CANDIDATES, files)))
    chunks = _scaled(_bm25(store, "chunk_words", terms, among=owners))
    signals["chunk"] = best_by_owner(chunks, owners)
    total = _total(signals)
    pointed = _pointed_chunks(store, [*framed, *(place for places in named for place in places)], owners)
    scores = {file: total[file] for file in set(owners.values())}
    return Lexical(with_priors(store, query, scores), _added([chunks, pointed]))


def with_priors(store: Store, query: str, scores: Scores) -> Scores:
    """Tests and prose repeat the words of the code that they are about, and are less often what is sought."""
    factors = KIND_FACTORS | ({"test": 1} if _ABOUT_TESTS.search(query.strip().partition("\n")[0]) else {})
    select = "SELECT id, kind FROM files WHERE id IN (SELECT value FROM json_each(?))"
    kinds = store.db.execute(select, (json.dumps(list(scores)),))
    return {file: scores[file] * factors[kind] for file, kind in kinds}


def chunk_owners(store: Store, files: Iterable[int]) -> dict[int, int]:
    select = "SELECT id, file FROM chunks WHERE file IN (SELECT value FROM json_each(?))"
    return dict(store.db.execute(select, (json.dumps(list(files)),)))


def best_by_owner(chunks: Scores, owners: dict[int, int]) -> Scores:
    return {owners[chunk]: chunks[chunk] for chunk in sorted(chunks, key=chunks.__getitem__)}


def _telling_terms(store: Store, query: str) -> dict[str, float]:
    """The words that say most, each weighted by its place in the query and by how few files hold it."""
    files, weights = store.count("file_words_docsize"), {}
    for word, weight in query_terms(query).items():
        if holders := _holders(store, "file_words", word) or _holders(store, "path_words", word):
            weights[word] = weight * math.log(1 + (files - holders + 0.5) / (holders + 0.5))
    return {word: weights[word] for word in nlargest(MAX_TERMS, weights, key=weights.__getitem__)}


def _holders(store: Store, table: str, word: str) -> int:
    return int(store.db.execute(f"SELECT count(*) FROM {table}(?)", (f'"{word}"',)).fetchone()[0])


def _bm25(store: Store, table: str, terms: dict[str, float], among: Iterable[int] | None = None) -> Scores:
    """FTS5 has no term weights, so each term is asked for alone, and its weight takes the place of the IDF.

    FTS5's own IDF is zero for a word in half of the rows, which in a small project is most words.
    """
    select = f"SELECT rowid, bm25({table}) FROM {table}(?)"
    if among is not None:
        store.db.execute("CREATE TEMP TABLE IF NOT EXISTS among (id INTEGER PRIMARY KEY)")
        store.db.execute("DELETE FROM among")
        store.db.execute("INSERT INTO among SELECT value FROM json_each(?)", (json.dumps(list(among)),))
        select = f"SELECT rowid, bm25({table}, {_SYMBOL_WEIGHT}) FROM {table}(?) WHERE +rowid IN among"
    rows = store.count(f"{table}_docsize")
    scores: Scores = defaultdict(float)
    for word, weight in terms.items():
        if holders := _holders(store, table, word):
            own_idf = max(math.log((rows - holders + 0.5) / (holders + 0.5)), 1e-6)
            for row, value in store.db.execute(select, (f'"{word}"',)):
                scores[row] -= value * weight / own_idf
    return scores


def _pointed_chunks(store: Store, places: list[mentions.Place], owners: dict[int, int]) -> Scores:
    select = "SELECT id FROM chunks WHERE file = ? AND ? BETWEEN start_line AND end_line"
    files = set(owners.values())
    scores: Scores = defaultdict(float)
    for place in places:
        if place.file in files:
            for (chunk,) in store.db.execute(select, (place.file, place.line)):
                scores[chunk] = max(scores[chunk], place.weight)
    return scores


def _by_file(places: list[mentions.Place]) -> Scores:
    return {place.file: place.weight for place in sorted(places, key=lambda place: place.weight)}


def _total(signals: dict[str, Scores]) -> Scores:
    return _added(
        {key: WEIGHTS[name] * value for key, value in each.items()} for name, each in signals.items()
    )


def _added(several: Iterable[Scores]) -> Scores:
    total: Scores = defaultdict(float)
    for scores in several:
        for key, value in scores.items():
            total[key] += value
    return total


def _scaled(scores: Scores, at_least: float = 1e-9) -> Scores:
    top = max([at_least, *scores.values()])
    return {key: value / top for key, value in scores.items()}


def _best(scores: Scores, count: int) -> list[int]:
    return nlargest(count, scores, key=scores.__getitem__)
