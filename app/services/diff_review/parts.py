"""Cuts a diff into parts that fit the window, with line numbers and the code around each change."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from ...core.secrets import hide
from ...core.tokens import estimate_tokens
from ...project.ignore import is_secret
from ...project.syntax import definitions
from ...project.workspace import FileChange
from ...project.workspace.diffs import opcodes

_AROUND = 4
_LONGEST_FUNCTION = 60
"""A function that is no longer is shown whole."""
_COLUMNS = 300
_GENERATED = (".lock", "-lock.json", "-lock.yaml", ".min.js", ".min.css", ".map", "go.sum")


class Row(NamedTuple):
    number: int
    """In the new file. A line that is gone has the number of the one that stands in its place."""
    mark: str
    text: str

    def shown(self) -> str:
        return f"{'' if self.mark == '-' else self.number:>4} {self.mark} {self.text[:_COLUMNS]}"


@dataclass
class Part:
    text: str = ""
    shown: dict[str, set[int]] = field(default_factory=dict)
    changed: set[int] = field(default_factory=set)
    """The numbers of the changed lines, in whichever file."""
    pieces: list[tuple[str, list[Row]]] = field(default_factory=list)

    def undone(self) -> "Part":
        """The opposite change, from the new code to the old."""
        part = Part()
        for path, rows in self.pieces:
            new = [row.text for row in rows if row.mark != "-"]
            old = [row.text for row in rows if row.mark != "+"]
            part.add(path, [row._replace(number=row.number + rows[0].number - 1) for row in _rows(new, old)])
        return part

    def add(self, path: str, rows: list[Row]) -> None:
        self.pieces.append((path, rows))
        self.text += "\n".join(["" if path in self.shown else f"\n{path}:", *map(Row.shown, rows), ""])
        self.shown.setdefault(path, set()).update(row.number for row in rows)
        self.changed.update(row.number for row in rows if row.mark != " ")


def why_left_out(change: FileChange) -> str:
    if is_secret(change.path):
        return "it may hold secrets"
    if change.after is None:
        return "it is deleted"
    if not change.after:
        return "it is empty, binary or too large"
    return "it is generated" if change.path.endswith(_GENERATED) else ""


def parts_of(changes: Iterable[FileChange], tokens: int) -> list[Part]:
    parts = [Part()]
    for change in changes:
        for rows in (piece for hunk in _hunks(change) for piece in _pieces(hunk, tokens)):
            if parts[-1].text and estimate_tokens(parts[-1].text) + _size(rows) > tokens:
                parts.append(Part())
            parts[-1].add(change.path, rows)
    return [part for part in parts if part.changed]


def _hunks(change: FileChange) -> Iterator[list[Row]]:
    before, after = (hide(text or "", change.path) for text in (change.before, change.after))
    rows = list(_rows(_lines(before), _lines(after)))
    changed = {row.number for row in rows if row.mark != " "}
    wanted = {number + step for number in changed for step in range(-_AROUND, _AROUND + 1)}
    for each in definitions(change.path, after):
        lines = range(each.start_line, each.end_line + 1)
        if each.kind in ("function", "method") and not changed.isdisjoint(lines):
            wanted.update(lines if len(lines) <= _LONGEST_FUNCTION else lines[:1])
    for is_wanted, group in groupby(rows, lambda row: row.number in wanted):
        if is_wanted:
            yield list(group)


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _rows(old: list[str], new: list[str]) -> Iterator[Row]:
    for tag, start, end, new_start, new_end in opcodes(old, new):
        if tag != "equal":
            yield from (Row(min(new_start + 1, len(new)), "-", line) for line in old[start:end])
        mark = " " if tag == "equal" else "+"
        yield from (Row(row + 1, mark, new[row]) for row in range(new_start, new_end))


def _pieces(rows: list[Row], tokens: int) -> Iterator[list[Row]]:
    piece: list[Row] = []
    room = tokens
    for row in rows:
        if piece and _size([row]) > room:
            yield piece
            piece, room = [], tokens
        piece.append(row)
        room -= _size([row])
    yield piece


def _size(rows: list[Row]) -> int:
    return sum(estimate_tokens(row.shown()) + 1 for row in rows)
