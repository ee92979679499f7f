"""Wraps the input at words. prompt_toolkit breaks a row only when it is full, so rows are padded."""

from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise
from unicodedata import category, east_asian_width

from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.layout.processors import Processor, Transformation, TransformationInput
from prompt_toolkit.layout.screen import Char
from prompt_toolkit.layout.utils import explode_text_fragments
from prompt_toolkit.utils import get_cwidth

CONTINUATION = "  "
_NEVER_FIRST = ("Po", "Pe", "Pf", "Mn", "Zs")
"""Unicode's categories for punctuation that ends something, for combining marks and for spaces."""


class WordWrap(Processor):
    def __init__(self, prompt: Callable[[], str]) -> None:
        self._prompt = prompt

    def apply_transformation(self, transformation_input: TransformationInput) -> Transformation:
        characters = explode_text_fragments(transformation_input.fragments)
        lead = CONTINUATION if transformation_input.lineno else self._prompt().rpartition("\n")[2]
        text = "".join(character[1] for character in characters)
        pads = list(_pads(text, get_cwidth(lead), transformation_input.width))
        padded: StyleAndTextTuples = []
        for pad, character in zip(pads, characters, strict=True):
            padded += [("", " " * pad), character] if pad else [character]
        shifts = [*accumulate(pads), sum(pads)]
        return Transformation(padded, lambda position: position + shifts[min(position, len(text))])


def _pads(text: str, column: int, width: int) -> Iterator[int]:
    """For each character, the spaces that push it to the next row."""
    hang = len(CONTINUATION)
    for word in _words(text):
        word_cells = sum(map(_cells, word.rstrip(" "))) + 1  # A space or the cursor follows it.
        needed = word_cells if word_cells <= width - hang else 0
        for character in word:
            is_full = column + max(needed, _cells(character)) > width
            yield max(width - column, 0) if is_full else 0
            column, needed = (hang if is_full else column) + _cells(character), 0


def _words(text: str) -> Iterator[str]:
    """Each word with the spaces after it. Chinese and Japanese have none, and break between characters."""
    starts = [index for index, pair in enumerate(pairwise(text), 1) if _may_break(*pair)]
    return (text[start:end] for start, end in pairwise([0, *starts, len(text)]))


def _may_break(before: str, after: str) -> bool:
    if before == " ":
        return after != " "
    is_wide = not {east_asian_width(before), east_asian_width(after)}.isdisjoint("WF")
    return is_wide and category(after) not in _NEVER_FIRST and category(before) != "Ps"


def _cells(character: str) -> int:
    return get_cwidth(Char.display_mappings.get(character, character))
