"""The files and identifiers that a text names."""

import re

from ...project.index.words import FILLER
from .wording import own_words

_ROUTE = r"(?:\([\w.-]+\)|\[{1,2}[\w.-]+\]{1,2})"
"""A web framework's folder or file, as in `app/(shop)/[id].tsx`."""
_PATH = re.compile(
    rf"(?<![\w/.:-])@?((?:(?:[\w.-]+|{_ROUTE})/)*"
    rf"(?:(?:[\w-][\w.-]*|(?<=/){_ROUTE}|(?<=/)\+\w+)\.[A-Za-z]\w{{0,5}}|Makefile|Dockerfile))(?![\w(])"
)
_PATH_LIKE = re.compile(r"/|\.(?:py|[jt]sx?|go|rs|java|rb|php|md)\b")
_FORBIDS = re.compile(r"(?i)\b(no|not|dont|never|without|except|leave|avoid)\b|n['\u2019]t\b")
_STAYS = re.compile(
    r"(?i)\b(alone|untouched|unchanged|as it is|off.limits)\b"
    r"|(not|n['\u2019]t) (be )?(chang|touch|edit|modif)"
)
_LONGEST_WORD = 300


def _words(text: str) -> list[str]:
    return [word for word in own_words(text).split() if len(word) <= _LONGEST_WORD]


def paths_in(text: str) -> list[str]:
    """Words that look like file names. They need not exist."""
    return list(dict.fromkeys(_PATH.findall(" ".join(_words(text)))))


def names_file(text: str, *names: str) -> bool:
    """Whether the text spells out one of the names, and nowhere tells us to leave that file."""
    name = rf"(?<![\w./-])(?:\./)?(?:{'|'.join(map(re.escape, names))})(?![\w/-]|\.\w)"
    # A list belongs to the sentence that opens it.
    sentences = re.split(r"[.;!?]\s|\n(?![ \t]*(?:[-*]|\d+[.)]) )(?<!:\n)", text)
    found = [(each, match) for each in sentences for match in re.finditer(name, each, re.IGNORECASE)]
    return bool(found) and not any(
        _FORBIDS.search(sentence, 0, match.start()) or _STAYS.search(sentence, match.end())
        for sentence, match in found
    )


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
