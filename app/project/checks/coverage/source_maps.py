"""Where a source map says that the code of one source file went."""

import string
from collections import defaultdict
from collections.abc import Iterator

_DIGITS = {
    digit: value
    for value, digit in enumerate(string.ascii_uppercase + string.ascii_lowercase + "0123456789+/")
}
Places = dict[int, list[tuple[int, int, int]]]
"""For each line of the source: a column, with its line and column in the output. All count from 0."""


def places_of(mappings: str, source_index: int) -> Places:
    places: Places = defaultdict(list)
    source = line = column = 0
    for output_line, segments in enumerate(mappings.split(";")):
        output_column = 0
        for segment in filter(None, segments.split(",")):
            step, *steps = _numbers(segment)
            output_column += step
            if len(steps) >= 3:
                source, line, column = source + steps[0], line + steps[1], column + steps[2]
                if source == source_index:
                    places[line].append((column, output_line, output_column))
    return places


def _numbers(segment: str) -> Iterator[int]:
    """Base64 VLQ: five bits a digit, the sixth says that more follow, and a number's lowest is its sign."""
    number = shift = 0
    for digit in segment:
        value = _DIGITS.get(digit, 0)
        number, shift = number | (value & 31) << shift, shift + 5
        if not value & 32:
            yield -(number >> 1) if number & 1 else number >> 1
            number = shift = 0
