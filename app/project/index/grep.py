"""Searching lines for a pattern that a model wrote, which may be invalid or never finish."""

import math
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ...core.errors import ToolError
from .sources import split_lines

MAX_LINE_CHARACTERS = 200
MAX_PATTERN_CHARACTERS = 1000
MATCH_SECONDS = 1.0
"""The timeout for matching one line."""
_MAX_REPEATS = 100_000


@dataclass(frozen=True)
class LinePattern:
    """Matches as plain text or as a regular expression, since models mean `f(x)` either way."""

    text: str
    expression: Any
    """None if the text is no usable regular expression."""

    @classmethod
    def parse(cls, text: str) -> "LinePattern":
        # Unlike `re`, this library can be stopped.
        import regex

        if not text or len(text) > MAX_PATTERN_CHARACTERS:
            raise ToolError(f"Give a pattern of 1 to {MAX_PATTERN_CHARACTERS} characters.")
        if "\n" in text.strip("\n"):
            raise ToolError("grep matches one line at a time. Give one line of the text.")
        text = text.strip("\n") or text
        # `regex` unrolls counted repeats while it compiles, and that cannot be stopped.
        counts = re.findall(r"\{(\d+)", "".join(text.split()))
        if math.prod(int(count) or 1 for count in counts) <= _MAX_REPEATS:
            with suppress(regex.error, RecursionError, OverflowError, ValueError, KeyError):
                return cls(text, regex.compile(text))
        return cls(text, None)

    def lines_of(self, text: str, deadline: float) -> Iterator[tuple[int, str]]:
        """The number of each matching line, and its text around the match. Stops at the deadline."""
        is_plain = self.expression is None or not re.search(r"[\\.^$*+?{\[|(]", self.text)
        if is_plain and self.text not in text:
            return
        for number, line in enumerate(split_lines(text), 1):
            column = line.find(self.text)
            if column < 0 and not is_plain:
                if time.monotonic() > deadline:
                    return
                column = self._search(line)
            if column >= 0:
                yield number, around(line, column)

    def _search(self, line: str) -> int:
        try:
            match = self.expression.search(line, timeout=MATCH_SECONDS)
        except (TimeoutError, MemoryError):
            raise ToolError("That pattern takes too long to match. Use one without nested repeats.") from None
        return match.start() if match else -1


def around(line: str, column: int) -> str:
    """A line with its indent, so that it can be quoted in an edit. Of a long one, the part at `column`."""
    if len(line) <= MAX_LINE_CHARACTERS:
        return line
    start = max(0, column - MAX_LINE_CHARACTERS // 4)
    part = line[start : start + MAX_LINE_CHARACTERS]
    return f"{part} (characters {start + 1}-{start + len(part)} of {len(line)})"
