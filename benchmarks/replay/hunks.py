"""Turns two versions of a file into the quoted edits that a model would write."""

from dataclasses import dataclass
from difflib import SequenceMatcher

LINES_AROUND = 25


@dataclass(frozen=True)
class Hunk:
    line: int
    """Where `old` starts, counted from 1."""
    old: str
    new: str


def hunks_between(old: str, new: str) -> list[Hunk]:
    """With the least context that makes every quote unique in the file."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    for context in (1, 2, 4, 8, 16):
        hunks = _with_context(before, after, context)
        if all(hunk.old.strip() and old.count(hunk.old) == 1 for hunk in hunks):
            return hunks
    return _with_context(before, after, len(before))


def _with_context(before: list[str], after: list[str], context: int) -> list[Hunk]:
    hunks = []
    for group in SequenceMatcher(None, before, after, autojunk=False).get_grouped_opcodes(context):
        _, old_start, _, new_start, _ = group[0]
        _, _, old_end, _, new_end = group[-1]
        old, new = "".join(before[old_start:old_end]), "".join(after[new_start:new_end])
        hunks.append(Hunk(old_start + 1, old, new))
    return hunks


def ranges_to_read(hunks: list[Hunk]) -> list[tuple[int, int]]:
    """The first and last line around each hunk. Ranges that overlap are joined."""
    ranges: list[tuple[int, int]] = []
    for hunk in hunks:
        start = max(1, hunk.line - LINES_AROUND)
        end = hunk.line + hunk.old.count("\n") + LINES_AROUND
        if ranges and start <= ranges[-1][1]:
            start, _ = ranges.pop()
        ranges.append((start, end))
    return ranges
