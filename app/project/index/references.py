"""Every place where a name is used."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ...core.scope import check_cancelled
from ..ignore import walk
from ..syntax import identifiers, language_of
from .grep import around
from .sources import Skipped, read_indexable, read_source, split_lines


@dataclass(frozen=True)
class Reference:
    name: str
    path: str
    line: int
    text: str
    certain: bool = True
    """False for a string that is the name, as in `__all__`, and for a word in a file with no grammar."""


def references(root: Path, names: Iterable[str]) -> list[Reference]:
    """The certain ones first. `Class.method` finds each `method`: a name's type is not worked out.

    It reads the files, not the index, so that code which is too large to index is covered too.
    """
    short = {name: name.rpartition(".")[2] for name in names if name.rpartition(".")[2].strip()}
    found: list[Reference] = []
    for path in walk(root) if short else ():
        check_cancelled()
        try:
            text = read_source(root, path) if language_of(path) else read_indexable(root, path)
        except Skipped:
            continue
        for name, word in short.items():
            found += _in_file(path, text, name, word) if word in text else ()
    return sorted(found, key=lambda reference: not reference.certain)


def _in_file(path: str, text: str, name: str, word: str) -> Iterator[Reference]:
    certain, escaped = set(identifiers(path, text, word)), re.escape(word)
    doubtful = re.compile(
        rf"""["'](?:[\w.:]*[.:])?{escaped}["']""" if language_of(path) else rf"\b{escaped}\b"
    )
    for number, line in enumerate(split_lines(text), 1):
        if number in certain or (word in line and doubtful.search(line)):
            yield Reference(name, path, number, around(line, line.find(word)), number in certain)
