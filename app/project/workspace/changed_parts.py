"""Cuts a large source file down to what an edit touches, so that little of it needs parsing."""

from collections.abc import Iterator
from itertools import accumulate

from ...core.memo import memoized
from ..syntax import syntax_error
from ..syntax.outline import is_worth_cutting, masked, runs_between
from .diffs import common_ends, opcodes, split_lines
from .text import Splice, spliced


@memoized
def changed_parts(path: str, before: str, after: str) -> tuple[str, str]:
    """Both texts, with empty lines in place of the same unchanged items. Lines keep their numbers.

    What encloses a change stays, and so do its neighbours. In any doubt the texts are returned whole.
    """
    if not (is_worth_cutting(path, before) and is_worth_cutting(path, after)):
        return before, after
    mask = masked(path, before)
    old_cuts, new_cuts = [], []
    for start, end, shift in _unchanged(before, after):
        for first, last in runs_between(mask, start, end):
            empty_lines = "\n" * before.count("\n", first, last)
            old_cuts.append(Splice(first, last, empty_lines))
            new_cuts.append(Splice(first + shift, last + shift, empty_lines))
    if not old_cuts:
        return before, after
    old, new = spliced(before, old_cuts), spliced(after, new_cuts)
    if _is_cut_in_prose(path, after, new_cuts) or syntax_error(path, old) or syntax_error(path, new):
        return before, after
    return old, new


def new_syntax_error(path: str, before: str | None, after: str) -> str | None:
    """None if the file did not parse before either: it may take several edits to mend."""
    old, new = changed_parts(path, before or "", after)
    error = syntax_error(path, new) if new.strip() else None
    return None if error and old.strip() and syntax_error(path, old) else error


def _unchanged(before: str, after: str) -> Iterator[tuple[int, int, int]]:
    """Each stretch of `before` that `after` has too, and how much later it stands there."""
    head, tail = common_ends(before, after)
    yield 0, head, 0
    old, new = (split_lines(text[head : len(text) - tail]) for text in (before, after))
    old_at, new_at = (list(accumulate(map(len, lines), initial=head)) for lines in (old, new))
    for tag, start, end, new_start, _ in opcodes(old, new):
        if tag == "equal":
            yield old_at[start], old_at[end], new_at[new_start] - old_at[start]
    yield len(before) - tail, len(before), len(after) - len(before)


def _is_cut_in_prose(path: str, text: str, cuts: list[Splice]) -> bool:
    """Whether the edit has opened a string or a comment that reaches into a cut."""
    starts = [0, *(cut.end for cut in cuts)]
    kept = (text[start : cut.start] for start, cut in zip(starts, cuts, strict=False))
    return not all(masked(path, piece).endswith("\n") for piece in kept)
