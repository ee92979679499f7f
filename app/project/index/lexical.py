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
from .words import MAX_QUERY_CHARACTERS, query_terms, title_of, without_unspaced

Scores = dict[int, float]
Matches = dict[str, list[tuple[int, float]]]

WEIGHTS = {"text": 1.0, "title": 1.25, "chunk": 1.0, "path": 1.0, "defines": 0.5, "named": 0.7, "frame": 1.0}
"""What each signal, scaled to at most 1, adds to a file's score."""
KIND_FACTORS = {"code": 1.0, "test": 0.6, "other": 0.75}
CANDIDATES = 50
MAX_TERMS = 50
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
    terms, title = _terms(store, query)
    in_files = _matches(store, "file_words", terms)
    bare = without_unspaced(query)
    written = query if bare == query else f"{bare}\n{query}"
    named = mentions.named_definitions(store, written).values()
    framed = mentions.frame_places(store, [*mentions.frames_in(written), *frames])
    signals = {
        "text": _bm25(in_files, terms),
        "title": _bm25(in_files, title),
        "path": _bm25(_matches(store, "path_words", terms), terms),
        "defines": _scaled(_added(_by_file(places) for places in named), at_least=1),
        "named": mentions.named_files(store, written),
        "frame": _by_file(framed),
    }
    rough = _total(signals)
    rough = with_priors(store, query, {file: rough[file] for file in _best(rough, 10 * CANDIDATES + files)})
    owners = chunk_owners(store, _best(rough, max(CANDIDATES, files)))
    chunks = _bm25(_matches(store, "chunk_words", terms, among=owners), terms)
    signals["chunk"] = best_by_owner(chunks, owners)
    total = _total(signals)
    pointed = _pointed_chunks(store, [*framed, *(place for places in named for place in places)], owners)
    scores = {file: total[file] for file in set(owners.values())}
    return Lexical(with_priors(store, query, scores), _added([chunks, pointed]))


def overview(store: Store) -> Lexical:
    """For a task that matches nothing: the README, then the code nearest the top."""
    select = """
        SELECT id FROM files WHERE skipped IS NULL
        ORDER BY path NOT LIKE 'readme%', kind != 'code', length(path) - length(replace(path, '/', '')), path
        LIMIT ?
    """
    files = store.db.execute(select, (CANDIDATES,))
    return Lexical({file: 1 / rank for rank, (file,) in enumerate(files, 1)}, {})


def with_priors(store: Store, query: str, scores: Scores) -> Scores:
    """Tests and prose repeat the words of the code that they are about, and are less often what is sought."""
    factors = KIND_FACTORS | ({"test": 1} if _ABOUT_TESTS.search(title_of(query)) else {})
    select = "SELECT id, kind FROM files WHERE id IN (SELECT value FROM json_each(?))"
    kinds = store.db.execute(select, (json.dumps(list(scores)),))
    return {file: scores[file] * factors[kind] for file, kind in kinds}


def chunk_owners(store: Store, files: Iterable[int]) -> dict[int, int]:
    select = "SELECT id, file FROM chunks WHERE file IN (SELECT value FROM json_each(?))"
    return dict(store.db.execute(select, (json.dumps(list(files)),)))


def best_by_owner(chunks: Scores, owners: dict[int, int]) -> Scores:
    return {owners[chunk]: chunks[chunk] for chunk in sorted(chunks, key=chunks.__getitem__)}


def _terms(store: Store, query: str) -> tuple[dict[str, float], dict[str, float]]:
    """The weights of the words that say most, and of those among them that are in the title."""
    counts = query_terms(query)
    rarities = _rarities(store, counts)
    weights = {word: counts[word] * rarity for word, rarity in rarities.items()}
    terms = {word: weights[word] for word in nlargest(MAX_TERMS, weights, key=weights.__getitem__)}
    return terms, {word: rarities[word] for word in query_terms(title_of(query)) if word in terms}


def _rarities(store: Store, words: Iterable[str]) -> dict[str, float]:
    """The IDF of each word that the index has. Among chunks it tells words apart better than among files."""
    chunks = store.count("chunks")
    holders = {
        word: _holders(store, "chunk_words", word) or _holders(store, "path_words", word) for word in words
    }
    return {
        word: math.log(1 + max(chunks - count + 0.5, 0.5) / (count + 0.5))
        for word, count in holders.items()
        if count
    }


def _holders(store: Store, table: str, word: str) -> int:
    return int(store.db.execute(f"SELECT count(*) FROM {table}(?)", (f'"{word}"',)).fetchone()[0])


def _matches(store: Store, table: str, words: Iterable[str], among: Iterable[int] | None = None) -> Matches:
    """FTS5's BM25 for each word alone, since it has no term weights, and with its IDF divided out.

    That IDF is zero for a word in half of the rows, which in a small project is most words.
    """
    select = f"SELECT rowid, bm25({table}) * ? FROM {table}(?)"
    if among is not None:
        store.db.execute("CREATE TEMP TABLE IF NOT EXISTS among (id INTEGER PRIMARY KEY)")
        store.db.execute("DELETE FROM among")
        store.db.execute("INSERT INTO among SELECT value FROM json_each(?)", (json.dumps(list(among)),))
        select = f"SELECT rowid, bm25({table}, {_SYMBOL_WEIGHT}) * ? FROM {table}(?) WHERE +rowid IN among"
    rows, matches = store.count(f"{table}_docsize"), {}
    for word in words:
        holders = _holders(store, table, word)
        own_idf = max(math.log((rows - holders + 0.5) / (holders + 0.5)), 1e-6)
        matches[word] = store.db.execute(select, (-1 / own_idf, f'"{word}"')).fetchall() if holders else []
    return matches


def _bm25(matches: Matches, terms: dict[str, float]) -> Scores:
    scores: Scores = defaultdict(float)
    for word, weight in terms.items():
        for row, value in matches[word]:
            scores[row] += weight * value
    return _scaled(scores)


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
