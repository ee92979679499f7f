"""Cuts a command's long output down to what explains it."""

import re

from .tokens import BYTES_PER_TOKEN

_TROUBLE = re.compile(
    r"(?i)error|exception|traceback|fail|fatal|panic|assert|denied|not found|^E  |^\s+(File \"|at )"
)
_COLUMNS = 500
_GAP = 30
"""Characters allowed for each note of what is left out."""


def essentials(text: str, tokens: int) -> str:
    """The start, the lines that tell of trouble with the next of each, and the end."""
    room = tokens * BYTES_PER_TOKEN
    if len(text.encode(errors="replace")) <= room:
        return text
    lines = [
        line if len(line) <= _COLUMNS else f"{line[:350]} ... {line[-145:]}" for line in text.split("\n")
    ]
    rows = range(len(lines))
    firsts = {lines[row]: row for row in reversed(rows) if _TROUBLE.search(lines[row])}
    trouble = [each for row in sorted(firsts.values()) for each in rows[row : row + 2]]
    kept: set[int] = set()
    for wanted, share in ((rows[::-1], 0.3), (rows, 0.45), (trouble, 1), (rows[::-1], 1)):
        spent = sum(_cost(lines, row, kept) for row in kept)
        for row in (row for row in wanted if row not in kept):
            spent += _cost(lines, row, kept)
            if spent > room * share:
                break
            kept.add(row)
    shown, last = [], -1
    for row in [*sorted(kept), len(lines)]:
        shown += [f"({row - last - 1:,} lines left out)"] if row > last + 1 else []
        shown, last = [*shown, *lines[row : row + 1]], row
    return "\n".join(shown)


def _cost(lines: list[str], row: int, kept: set[int]) -> int:
    stands_apart = row - 1 not in kept and row + 1 not in kept
    return (
        len(lines[row].encode(errors="replace")) + 1 + _GAP * stands_apart + _GAP // 2 * (row - 1 not in kept)
    )
