"""Turning identifiers into words. FTS5 itself splits at underscores, folds case and stems."""

import re
import unicodedata
from collections import Counter, defaultdict
from functools import lru_cache
from itertools import pairwise

from ...core.unspaced import IDEOGRAPHS, UNSPACED

MAX_QUERY_CHARACTERS = 20_000
TITLE_WEIGHT = 2
PASTED_WEIGHT = 0.3
"""The weight of a word in pasted code or output, which says less about a fault than prose does."""
IDEOGRAPH_WEIGHT = 0.25
"""The weight of one Chinese character, which may be a word, and is more often half of one."""
_STEM_LETTERS = 5
_SEPARATORS = bytes(byte if byte > 127 or chr(byte).isalnum() or byte == 95 else 32 for byte in range(256))
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_UNSPACED = re.compile(f"[{UNSPACED}]+")
_IDEOGRAPH = re.compile(f"[{IDEOGRAPHS}]")
_WORD = re.compile(r"[^\W_]+")
FILLER = frozenset(
    _WORD.findall(
        """a about also am an and any are as at be because been but by can could did do does for from had has
        have here how i if in into is it its just like me my not of on or our please should so some than that
        the their them then there these they this to was we were what when where which while who why will
        with would you your"""
    )
)


def parts(text: str) -> str:
    """What FTS5 would miss: `QuerySet` as `query set`, and `get_item` as `getitem`, once for each name."""
    names = dict.fromkeys(text.encode(errors="replace").translate(_SEPARATORS).split())
    return "".join(map(_parts_of, names))


def with_parts(text: str) -> str:
    return f"{text} {parts(text)}"


@lru_cache(maxsize=1 << 16)
def _parts_of(token: bytes) -> str:
    if token.islower() and token.isascii():  # Most are, and this way is several times quicker.
        return f"{token.replace(b'_', b'').decode()} " if b"_" in token.strip(b"_") else ""
    name = token.decode(errors="replace")
    if name.isascii():
        found = _pieces(name)
    else:
        plain = unicodedata.normalize("NFKC", name)
        others = re.findall(r"\w+", without_unspaced(plain))
        found = [*(others if others != [name] else ()), *(word for each in others for word in _pieces(each))]
        # With no spaces to go by, each pair of characters stands for a word.
        found += [first + second for run in _UNSPACED.findall(plain) for first, second in pairwise(run)]
        found += _IDEOGRAPH.findall(plain)
    return "".join(f"{word} " for word in found)


def _pieces(name: str) -> list[str]:
    pieces = name.strip("_").split("_")
    joined = ["".join(pieces)] if len(pieces) > 1 else []
    return joined + [word for piece in pieces if len(words := _HUMP.split(piece)) > 1 for word in words]


def without_unspaced(text: str) -> str:
    """Sets free the names and paths in Chinese or Japanese text."""
    return _UNSPACED.sub(" ", text)


def title_of(query: str) -> str:
    """The first line, which most often says what the rest is about."""
    return query.strip().partition("\n")[0]


def query_terms(query: str) -> dict[str, float]:
    """Each word's weight. Repetition counts less and less."""
    title, *body = query.strip()[:MAX_QUERY_CHARACTERS].split("\n")
    counts: dict[str, float] = defaultdict(float)
    for word in _words(title):
        counts[word] += TITLE_WEIGHT
    for line in body:
        weight = 1 if _is_prose(line) else PASTED_WEIGHT
        for word in _words(line):
            if not word.isdigit():
                counts[word] += weight
    telling = {word: count for word, count in counts.items() if word not in FILLER and len(word) > 1}
    telling |= {
        word: count * IDEOGRAPH_WEIGHT for word, count in counts.items() if _IDEOGRAPH.fullmatch(word)
    }
    return {word: min(count, count**0.7) for word, count in (telling or counts).items()}


def _is_prose(line: str) -> bool:
    tokens = line.split()
    return sum(token.rstrip(",.").isalpha() for token in tokens) >= 0.6 * len(tokens)


def best_window(lines: list[str], query: str, size: int) -> int:
    """Where the `size` lines start that match the query best. A match is kept off the window's edge."""
    terms = query_terms(query)
    held = [terms.keys() & _words(line) for line in lines]
    spread = Counter(word for words in held for word in words)
    values = [sum(terms[word] / spread[word] for word in words) for words in held]
    sums = [round(sum(values[start : start + size]), 6) for start in range(max(1, len(lines) - size + 1))]
    top = max(sums)
    best = [start for start, value in enumerate(sums) if value == top]
    return 0 if best[0] == 0 else best[len(best) // 2]


def share_found(query: str, text: str) -> float:
    """How much of the query's weight lies in words that the text has too, endings aside."""
    terms, stems = query_terms(query), set(map(stem_of, _words(text)))
    found = sum(weight for word, weight in terms.items() if stem_of(word) in stems)
    return found / sum(terms.values()) if terms else 0


def stem_of(word: str) -> str:
    return word[:_STEM_LETTERS]


def _words(text: str) -> list[str]:
    return _WORD.findall(f"{without_unspaced(text)} {parts(text)}".lower())
