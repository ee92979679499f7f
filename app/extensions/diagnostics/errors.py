"""An error that a language server has found, and whether it was there before."""

import re
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from ...project.workspace.diffs import opcodes

_POSITION = re.compile(r"(?<=line )\d+|(?<=\w):\d+(:\d+)?")


@dataclass(frozen=True, order=True)
class Error:
    path: str
    line: int
    message: str
    text: str
    """The line's, without its indentation."""

    @property
    def gist(self) -> str:
        """The message without the line numbers that it quotes."""
        return _POSITION.sub("", self.message)


_LIKENESSES: tuple[Callable[[Error], Hashable], ...] = (
    lambda error: (error.gist, error.path, error.text),  # Its line has moved.
    lambda error: (error.gist, error.text),  # Its line has moved to another file.
    lambda error: (error.gist, error.path),  # Its line was edited.
)


def kept_lines(before: str, after: str) -> set[int]:
    """The numbers, in `after`, of the lines that an edit has left alone."""
    codes = opcodes(before.split("\n"), after.split("\n"))
    return {row + 1 for tag, _, _, start, end in codes if tag == "equal" for row in range(start, end)}


def added(old: list[Error], new: list[Error]) -> list[Error]:
    """Each old error accounts for one of `new`, the first of those that are most like it."""
    for likeness in _LIKENESSES:
        old, new = _unpaired(old, new, likeness), _unpaired(new, old, likeness)
    return new


def _unpaired(errors: list[Error], others: list[Error], likeness: Callable[[Error], Hashable]) -> list[Error]:
    partners, left = Counter(map(likeness, others)), []
    for error in errors:
        partners[likeness(error)] -= 1
        if partners[likeness(error)] < 0:
            left.append(error)
    return left
