"""Joining the lexical scores and the vectors' into one ranking of chunks."""

import json
from collections import defaultdict
from dataclasses import dataclass

from .lexical import MAX_TERMS, Lexical, Scores, best_by_owner, chunk_owners, with_priors
from .store import Store, typed
from .words import query_terms

VECTOR_WEIGHT = 0.5
"""What the closest chunk adds, as a share of the best lexical score."""
FEW_WORDS = 10
"""Beyond this the weight falls: a long query has words enough, and one vector cannot stand for them all."""


@dataclass(frozen=True)
class Hit:
    path: str
    symbol: str
    start_line: int
    end_line: int
    score: float
    """1 for the best hit of a search."""
    text: str


@dataclass(frozen=True)
class Ranking:
    hits: list[Hit]
    paths: list[str]
    is_overview: bool = False
    """Nothing matched, and the hits are the project's first files."""


def fuse(store: Store, query: str, lexical: Lexical, nearest: dict[str, float], count: int) -> Ranking:
    """`nearest` gives the similarity of the closest chunks, by digest."""
    words = min(max(len(query_terms(query)), FEW_WORDS), MAX_TERMS)
    close, owners = _close_chunks(store, nearest, VECTOR_WEIGHT * FEW_WORDS / words)
    owners |= chunk_owners(store, lexical.files)
    close_files = with_priors(store, query, best_by_owner(close, owners))
    files = reorder(lexical.files, close_files, _waiting(store, owners))
    evidence: dict[int, Scores] = defaultdict(dict)
    for chunk, file in owners.items():
        if file in files:
            evidence[file][chunk] = lexical.chunks.get(chunk, 0) + close.get(chunk, 0)
    scores = {
        chunk: value for file in evidence for chunk, value in _shares(evidence[file], files[file]).items()
    }
    ranked = sorted(scores, key=lambda chunk: (-scores[chunk], chunk))
    hits = [_hit(store, chunk, scores[chunk] / scores[ranked[0]]) for chunk in ranked[:count]]
    select = "SELECT path FROM files WHERE id = ?"
    order = dict.fromkeys(owners[chunk] for chunk in ranked)
    return Ranking(hits, [typed(store.db.execute(select, (file,)).fetchone(), str)[0] for file in order])


def reorder(lexical: Scores, close: Scores, waiting: set[int]) -> Scores:
    """The embedded files trade places among themselves, so one that waits keeps its lexical rank."""
    top = max(lexical.values(), default=1)
    fused = lexical | {
        file: lexical.get(file, 0) + top * value for file, value in close.items() if file not in waiting
    }
    places = sorted(fused, key=lambda file: (-lexical.get(file, 0), file))
    embedded = iter(sorted(fused.keys() - waiting, key=lambda file: (-fused[file], file)))
    order = [file if file in waiting else next(embedded) for file in places]
    # The scores go with the places. They fall strictly, as a tie would lose the order.
    scores = (value * (1 - 1e-9 * rank) for rank, value in enumerate(sorted(fused.values(), reverse=True)))
    return dict(zip(order, scores, strict=True))


def _close_chunks(store: Store, nearest: dict[str, float], weight: float) -> tuple[Scores, dict[int, int]]:
    """From 0 for the furthest to `weight` for the closest, since each model has its own range."""
    select = "SELECT id, file, digest FROM chunks WHERE digest IN (SELECT value FROM json_each(?))"
    rows = store.db.execute(select, (json.dumps(list(nearest)),)).fetchall()
    values = [nearest[digest] for _, _, digest in rows]
    low, high = min(values, default=0) - 1e-3, max(values, default=0)
    close = {chunk: weight * (nearest[digest] - low) / (high - low) for chunk, _, digest in rows}
    return close, {chunk: file for chunk, file, _ in rows}


def _waiting(store: Store, owners: dict[int, int]) -> set[int]:
    select = """
        SELECT value FROM json_each(?) WHERE EXISTS
        (SELECT 1 FROM chunks WHERE file = value AND digest NOT IN (SELECT digest FROM vectors))
    """
    return {file for (file,) in store.db.execute(select, (json.dumps(list(set(owners.values()))),))}


def _shares(evidence: Scores, file_score: float) -> Scores:
    """A file's best chunk has the file's score. A file found by its path alone is shown from its start."""
    best = max(evidence.values())
    if not best:
        return {min(evidence): file_score}
    return {chunk: file_score * value / best for chunk, value in evidence.items() if value}


def _hit(store: Store, chunk: int, score: float) -> Hit:
    select = """
        SELECT path, chunks.symbol, start_line, end_line, text FROM chunks
        JOIN files ON files.id = file JOIN chunk_words ON chunk_words.rowid = chunks.id WHERE chunks.id = ?
    """
    row = store.db.execute(select, (chunk,)).fetchone()
    path, symbol, start_line, end_line, text = typed(row, str, str, int, int, str)
    return Hit(path, symbol, start_line, end_line, round(score, 4), text)
