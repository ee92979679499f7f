"""The files and identifiers that a text names."""

import re

from ...project.index.words import FILLER
from .wording import own_words

_PATH = re.compile(
    r"(?<![\w/.:-])@?((?:[\w.-]+/)*(?:[\w-][\w.-]*\.[A-Za-z]\w{0,5}|Makefile|Dockerfile))(?![\w(])"
)
_PATH_LIKE = re.compile(r"/|\.(?:py|[jt]sx?|go|rs|java|rb|php|md)\b")
_FORBIDS = re.compile(
    r"(?i)\b(not|dont|never|without|except|leave|avoid|untouched|unchanged)\b|n['\u2019]t\b"
)
_LONGEST_WORD = 300


def _words(text: str) -> list[str]:
    return [word for word in own_words(text).split() if len(word) <= _LONGEST_WORD]


def paths_in(text: str) -> list[str]:
    """Words that look like file names. They need not exist."""
    return list(dict.fromkeys(_PATH.findall(" ".join(_words(text)))))


def names_file(text: str, *paths: str) -> bool:
    """Whether the text spells out one of the paths, or its end, and nowhere tells us to leave it."""
    ends = {"/".join(path.split("/")[start:]) for path in paths for start in range(path.count("/") + 1)}
    name = rf"(?<![\w./-])(?:\./)?(?:{'|'.join(map(re.escape, ends))})(?![\w/-]|\.\w)"
    clauses = [each for each in re.split(r"[.;,!?]\s|\n", text) if re.search(name, each, re.IGNORECASE)]
    return bool(clauses) and not any(map(_FORBIDS.search, clauses))


def names_in(text: str) -> list[str]:
    """Words that could be identifiers, without those that are part of a path."""
    prose = " ".join(word for word in _words(text) if not _PATH_LIKE.search(word))
    return list(dict.fromkeys(re.findall(r"[A-Za-z_]\w*", prose)))


def code_names_in(text: str) -> list[str]:
    """Those of `names_in` that are written as code: `quoted`, called(), snake_case or camelCase."""
    marked = set(re.findall(r"\b\w+(?=[(`])", text))
    return [name for name in names_in(text) if name in marked or re.search(r"_|[a-z][A-Z]", name)]


def plain_names_in(text: str, *, skip_verb: bool = False) -> list[str]:
    """Those of `names_in` that are no mere grammar. "For" names a class only as in "the For class"."""
    kind = "(?:class|function|method)"
    called = re.findall(rf"\b(?:[Tt]he (\w+) {kind}\b|{kind} (\w+)(?:[.,:]|$))", text)
    meant = {*code_names_in(text), *(before or after for before, after in called)}
    return [name for name in names_in(text)[skip_verb:] if name.lower() not in FILLER or name in meant]


def called_in(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"\b([A-Za-z_]\w*)\(", text)))
