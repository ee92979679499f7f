"""Finds the files that a query is likely to be about with no index, as grep would: by counting bytes."""

import codecs
import math
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from heapq import nlargest
from itertools import islice
from pathlib import Path

from ...core.scope import check_cancelled
from ..ignore import is_test_path, walk
from ..syntax import language_of
from .lexical import KIND_FACTORS
from .refresh import kind_of
from .sources import LARGE_BYTES, MAX_INDEXED_BYTES, why_not_source
from .words import query_terms, stem_of, without_unspaced

SAMPLE_BYTES = 250_000
"""How much of the best files is then parsed."""
_MOST_FILES = 20_000
_MOST_SKIMMED_BYTES = 8_000_000
_MOST_SEARCHED_BYTES = 50_000_000
_MOST_DECLARING_BYTES = 2_000_000
_MOST_WORDS = 10
_MOST_UNSPACED_WORDS = 40
"""In Chinese or Japanese, each pair of characters counts as a word."""
_MOST_SAMPLED_FILES = 30
_DECLARES = re.compile(
    rb"\b(?:def|class|function|func|fn|struct|enum|interface|trait|type|module|const|define)"
    rb"[ \t*]+(?:self\.|\([^()]*\) )?$"
)
_OPENS_BODY = re.compile(rb"\s*(?:[=:]\s*(?:async\s*)?(?:function\s*)?)?\([^();]{0,300}\)[^();]{0,80}\{")


def likely_files(root: Path, query: str, names: Collection[str], written: Collection[str]) -> list[str]:
    """Files at the `written` paths, those that declare `names`, and then the best by the query's words."""
    paths = [path for path in islice(walk(root), _MOST_FILES) if not why_not_source(path)]
    endings = tuple(f"/{path}" for path in written)
    named = {path for path in paths if f"/{path}".endswith(endings)}
    # In a large project, only those that come first are read.
    paths.sort(key=lambda path: (path not in named, not _is_top_readme(path), kind_of(path) != "code"))
    texts = dict(_contents(root, paths, LARGE_BYTES, _MOST_SKIMMED_BYTES))
    scores = _scores(texts, query)
    ranks = {path: (path in named, _declares(text, names), scores[path]) for path, text in texts.items()}
    best = nlargest(_MOST_SAMPLED_FILES, ranks, key=ranks.__getitem__)
    return _fitting(best, texts, SAMPLE_BYTES)


def files_that_may_define(root: Path, names: Collection[str]) -> list[str]:
    """The files where a name looks declared, and as many others that mention one as parse quickly."""
    paths = sorted(filter(language_of, islice(walk(root), _MOST_FILES)), key=is_test_path) if names else []
    words = [name.encode() for name in names]
    contents = _contents(root, paths, MAX_INDEXED_BYTES, _MOST_SEARCHED_BYTES)
    texts = {path: text for path, text in contents if any(word in text for word in words)}
    by_name = ([path for path in texts if _declares(texts[path], [name])] for name in sorted(names))
    # A common name must not use up the room of a rare one.
    declaring = list(dict.fromkeys(path for homes in sorted(by_name, key=len) for path in homes))
    others = sorted(texts.keys() - declaring, key=lambda path: (is_test_path(path), path))
    return _fitting(declaring, texts, _MOST_DECLARING_BYTES) + _fitting(others, texts, SAMPLE_BYTES)


def _is_top_readme(path: str) -> bool:
    return path.lower().startswith("readme")


def _contents(root: Path, paths: Iterable[str], largest: int, room: int) -> Iterator[tuple[str, bytes]]:
    for path in paths:
        check_cancelled()
        with suppress(OSError), open(f"{root}/{path}", "rb") as file:  # noqa: PTH123 - a Path is slow to make
            text = file.read(largest + 1)
            room -= len(text)
            if len(text) <= largest:
                is_wide = text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
                yield path, text.decode("utf-16", "replace").encode() if is_wide else text
        if room < 0:
            return


def _scores(texts: dict[str, bytes], query: str) -> dict[str, float]:
    """BM25 for the starts of the query's words. A word in the path counts as many in the text."""
    terms, scores = query_terms(query), dict.fromkeys(texts, 0.0)
    lowered = {path: text.lower() for path, text in texts.items()}
    mean_size = sum(map(len, texts.values())) / (len(texts) or 1) + 1
    most = _MOST_WORDS if without_unspaced(query) == query else _MOST_UNSPACED_WORDS
    for word in nlargest(most, terms, key=lambda word: (terms[word], len(word))):
        sought = stem_of(word).encode()
        counts = {path: count for path, text in lowered.items() if (count := text.count(sought))}
        weight = terms[word] * math.log(1 + len(texts) / (1 + len(counts)))
        for path, count in counts.items():
            in_text = count / (count + 1 + len(texts[path]) / mean_size)
            in_path = stem_of(word) in path.lower()
            scores[path] += weight * (in_text + in_path / 2) * KIND_FACTORS[kind_of(path)]
    return scores


def _declares(text: bytes, names: Collection[str]) -> bool:
    for name in map(str.encode, names):
        for match in re.finditer(re.escape(name) + rb"\b", text) if name in text else ():
            before = text[max(0, match.start() - 100) : match.start()].rpartition(b"\n")[2]
            is_whole_word = not re.search(rb"\w$", before)
            if is_whole_word and (_DECLARES.search(before) or _OPENS_BODY.match(text, match.end())):
                return True
    return False


def _fitting(paths: list[str], texts: dict[str, bytes], room: int) -> list[str]:
    fitting = []
    for path in paths:
        if len(texts[path]) <= room:
            fitting.append(path)
            room -= len(texts[path])
    return fitting
