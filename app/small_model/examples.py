"""Lifts Python calls and literals out of the user's words. The model says which result is wanted."""

import ast
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ..project.syntax import syntax_error
from ..prompts.fork import Fork
from . import prompts
from .asking import choose

_LONGEST = 300
_MOST_CHARACTERS = 4000
_MOST_CALLS, _MOST_VALUES = 3, 6
_CALL = re.compile(r"(?<![\w.])(?!print\()[A-Za-z_][\w.]*\(", re.ASCII)
_ASSIGNMENT = re.compile(r"(?m)(?:^(?:>>> )?|`)([A-Za-z_]\w* = [^`\r\n]+)")
_CLOSING = re.compile(r"""[\])}'"](?!\.[A-Za-z_]\w*\(|\[)""")
_LITERAL = re.compile(
    r"""(?<![\w.,])(?:[\[{('"]|(?:-?\d+(?:\.\d+)?|None|True|False)(?!\w|[.,]\d))""", re.ASCII
)


class Example(NamedTuple):
    setup: tuple[str, ...]
    """The assignments that come before the call."""
    call: str
    wanted: str

    @property
    def code(self) -> str:
        return "\n".join([*self.setup, self.call])

    @property
    def step(self) -> str:
        """The example as a step of the plan, where the user can correct it."""
        return f"Add a test that {self.call} gives {self.wanted}."


def chosen_example(fork: Fork, test_file_for: Callable[[Example], str]) -> Example | None:
    by_call: dict[str, dict[str, Example]] = {}
    for example in examples_in(fork.words()):
        by_call.setdefault(example.call, {})[example.wanted] = example
    for call, by_value in by_call.items():
        if test_file_for(next(iter(by_value.values()))):
            question = prompts.WHICH_RESULT.format(call=call)
            wanted = choose(fork, "result", question, [*by_value, prompts.NOT_STATED])
            if wanted in by_value:
                return by_value[wanted]
    return None


def examples_in(words: str) -> list[Example]:
    """Each call in the text, with each literal that stands outside the code."""
    prose = words[:_MOST_CHARACTERS]
    assignments = [found for found in _ASSIGNMENT.finditer(prose) if not syntax_error("example.py", found[1])]
    for found in assignments:
        prose = _blanked(prose, *found.span(1))
    calls: dict[str, tuple[str, ...]] = {}
    for start, call in list(_spans(prose, _CALL, _is_call)):
        calls[call] = tuple(found[1].strip() for found in assignments if found.start() < start)
        prose = _blanked(prose, start, start + len(call))
    values = list(dict.fromkeys(value for _, value in _spans(prose, _LITERAL, _is_literal)))
    examples = [
        Example(setup, call, value)
        for call, setup in list(calls.items())[-_MOST_CALLS:]
        for value in values[-_MOST_VALUES:]
    ]
    return [each for each in examples if not any(map(_is_abridged, [*each.setup, each.call, each.wanted]))]


def _spans(text: str, opening: re.Pattern[str], is_whole: Callable[[str], bool]) -> Iterator[tuple[int, str]]:
    """From each opening, the shortest whole piece of its line that no method call or index follows."""
    position = 0
    while found := opening.search(text, position):
        line = text[found.start() : found.start() + _LONGEST].partition("\n")[0]
        ends = [len(found[0]), *(each.end() for each in _CLOSING.finditer(line))]
        piece = next((line[:end] for end in ends if is_whole(line[:end])), "")
        if piece:
            yield found.start(), piece
        position = found.start() + max(len(piece), 1)


def _blanked(text: str, start: int, end: int) -> str:
    return text[:start] + " " * (end - start) + text[end:]


def _is_call(code: str) -> bool:
    return code.endswith((")", "]")) and not syntax_error("example.py", code)


def _is_abridged(code: str) -> bool:
    """In `f(...)` or `[1, ...]`, Python reads as a value what the user has left out."""
    with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
        return any(isinstance(node, ast.Constant) and node.value is ... for node in ast.walk(ast.parse(code)))
    return False


def _is_literal(code: str) -> bool:
    with suppress(ValueError, SyntaxError, TypeError), warnings.catch_warnings(action="ignore"):
        ast.literal_eval(code)
        return True
    return False
