"""Cutting a file into chunks: one for each function or method, and the text between them by size."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..syntax import Definition

MAX_CHUNK_CHARACTERS = 2000
MAX_EMBEDDED_CHARACTERS = 1000
_CALLABLES = ("function", "method")
_COMMENT = ("#", "//", "/*", "*")


@dataclass(frozen=True)
class Chunk:
    symbol: str
    """The innermost definition that holds it; empty at the top of a file."""
    start_line: int
    end_line: int
    text: str


def split(lines: list[str], found: Sequence[Definition]) -> Iterator[Chunk]:
    """Every line that is not blank falls in exactly one chunk."""
    for symbol, start, end in _regions(lines, found):
        for first, last in _by_size(lines, start, end):
            yield Chunk(symbol, first + 1, last, "\n".join(lines[first:last]))


def embedded_text(path: str, symbol: str, text: str) -> str:
    """A chunk as the embedding model reads it: its start, which small models' windows can hold."""
    return f"{path} {symbol}\n{' '.join(text.split())}"[:MAX_EMBEDDED_CHARACTERS]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def outermost(found: Sequence[Definition]) -> Iterator[Definition]:
    """The definitions that are not inside a function."""
    function_end = 0
    for definition in found:
        if definition.start_byte >= function_end:
            yield definition
            if definition.kind in _CALLABLES:
                function_end = definition.end_byte


def _regions(lines: list[str], found: Sequence[Definition]) -> Iterator[tuple[str, int, int]]:
    """(symbol, start, end) in order, as slices of `lines`."""
    enclosing, done = [("", len(lines))], 0
    for definition in [*outermost(found), None]:
        start = definition.start_line - 1 if definition else len(lines)
        while enclosing and enclosing[-1][1] <= start:
            symbol, end = enclosing.pop()
            yield symbol, done, end
            done = max(done, end)
        if definition and enclosing:
            while start > done and lines[start - 1].lstrip().startswith(_COMMENT):
                start -= 1
            yield enclosing[-1][0], done, start
            done = max(done, start)
            enclosing.append((definition.name, min(definition.end_line, len(lines))))


def _by_size(lines: list[str], start: int, end: int) -> Iterator[tuple[int, int]]:
    """Slices without blank lines at their ends, cut at a blank line if one is near."""
    while start < end:
        if not lines[start].strip():
            start += 1
            continue
        stop, size, pause = start + 1, len(lines[start]), 0
        while stop < end and (size := size + len(lines[stop]) + 1) <= MAX_CHUNK_CHARACTERS:
            if size > MAX_CHUNK_CHARACTERS // 2 and not lines[stop].strip():
                pause = stop
            stop += 1
        stop = pause if pause and stop < end else stop
        while not lines[stop - 1].strip():
            stop -= 1
        yield start, stop
        start = stop
