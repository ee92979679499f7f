"""A unified diff as numbered rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rich.text import Text

from .screen import printable

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_STYLES = {"+": "green", "-": "red", " ": ""}


@dataclass(frozen=True)
class Line:
    text: str
    """With its sign."""
    number: int | None = None
    """In the old file if it was removed, else in the new. None for what is no line of a file."""


def lines_of(diff: str) -> Iterator[Line]:
    """A hunk's counts say where it ends, since a removed line may itself look like a header."""
    old = new = old_end = new_end = 0
    for text in printable(diff).removesuffix("\n").split("\n") if diff else ():
        sign = text[:1] or " "
        if (old < old_end or new < new_end) and sign in _STYLES:
            yield Line(text or sign, old if sign == "-" else new)
            old, new = old + (sign != "+"), new + (sign != "-")
            continue
        if hunk := _HUNK.match(text):
            old, new = int(hunk[1]), int(hunk[3])
            old_end, new_end = old + int(hunk[2] or 1), new + int(hunk[4] or 1)
        yield Line(text)


def diff_rows(diff: str, named: str = "") -> Iterator[Text]:
    """The file that is `named` in the row above gets no heading."""
    source, hunks = "", 0
    for line in lines_of(diff):
        if line.number is not None:
            yield Text.assemble((f"{line.number:>5} ", "dim"), (line.text, _STYLES[line.text[0]]))
        elif line.text.startswith("--- "):
            source = line.text[4:]
        elif line.text.startswith("+++ "):
            hunks = 0
            if (heading := _heading(source, line.text[4:])) != named:
                yield Text(f"  {heading}", "bold")
        elif _HUNK.match(line.text):
            yield from [Text("  ...", "dim")] if hunks else []
            hunks += 1
        else:
            yield Text(f"  {line.text}", "dim")


def _heading(source: str, target: str) -> str:
    before, after = source.removeprefix("a/"), target.removeprefix("b/")
    if "/dev/null" in (source, target):
        return f"{after} (new)" if source == "/dev/null" else f"{before} (deleted)"
    return after if before == after else f"{before} -> {after}"
