"""Several replacements in one file, as one change."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from ...core.errors import ToolError
from .readings import Reading
from .text import Splice, spliced

Find = Callable[[str, str, str], Iterator[Reading]]
"""From a file's text, an old text and a new text to the ways of reading that replacement."""
Pairs = Sequence[tuple[str, str]]


def combined(find: Find, text: str, pairs: Pairs) -> Reading:
    """Models quote either the file as it is, or the file as their earlier edits leave it. Both work."""
    with suppress(ToolError):
        readings = [next(find(text, old, new)) for old, new in pairs]
        splices = sorted(splice for reading in readings for splice in reading.splices)
        if all(first.end <= second.start for first, second in pairwise(splices)):
            return Reading(splices, _notes(readings))
    return _in_turn(find, text, pairs)


def _in_turn(find: Find, text: str, pairs: Pairs) -> Reading:
    edited, readings = text, []
    for number, (old, new) in enumerate(pairs, 1):
        try:
            readings.append(next(find(edited, old, new)))
        except ToolError as error:
            raise ToolError(f"No edit was made, because of edit {number}: {error}") from error
        edited = spliced(edited, readings[-1].splices)
    return Reading([Splice(0, len(text), edited)], _notes(readings))


def _notes(readings: list[Reading]) -> str:
    return " ".join(dict.fromkeys(reading.note for reading in readings if reading.note))
