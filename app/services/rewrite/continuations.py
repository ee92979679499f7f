"""The model goes on from the top of a function for a few lines. Asked for the whole, it would copy."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from ...core.chat import Request
from ...project.syntax import language_of, syntax_error
from ...prompts import rewrite as prompts
from ...prompts.fork import Fork
from .code_blocks import opening, rows_not_worth_reading
from .functions import Function
from .statements import Statement

Manner = Literal["correct", "afresh", "insert"]
"""The old line is quoted as wrong, or is not shown, or gets a new case before it."""
_TOKENS = 48
_MOST_REPLACED = 4
_LEAVES = re.compile(r"\s*(return|raise|throw|continue|break)\b")


def continuations(
    fork: Fork, function: Function, statement: Statement, manner: Manner, *, tries: int
) -> list[str]:
    """The function with a few new lines at the statement."""
    request = Request(_TOKENS, fork.model.temperature if tries else 0, stop=["\n```", "\n\n"])
    new = _new_lines(fork, function, statement, manner, request)
    splices = _splices(function.code.split("\n"), statement.row, new)
    return [code for code in splices if not syntax_error(function.path, code)]


def corrected(fork: Fork, function: Function, statement: Statement) -> str:
    """The function with that one line as the model would have it."""
    rows = function.code.split("\n")
    new = _new_lines(fork, function, statement, "correct", Request(_TOKENS, stop=["\n"]))
    return "\n".join(
        [*rows[: statement.row], *(new or [rows[statement.row]])[:1], *rows[statement.row + 1 :]]
    )


def _new_lines(
    fork: Fork, function: Function, statement: Statement, manner: Manner, request: Request
) -> list[str]:
    rows, unread = function.code.split("\n"), rows_not_worth_reading(function.path, function.code)
    above = [line for index, line in enumerate(rows[: statement.row]) if index not in unread]
    old = rows[statement.row]
    comment = "#" if language_of(function.path) == "python" else "//"
    remarks = [
        f"{old[: _depth(old)]}{comment} {each.format(line=old.strip())}" for each in prompts.REMARKS[manner]
    ]
    start = f"{old[: _depth(old)]}if" if manner == "insert" else statement.opening.rstrip()
    prefill = "\n".join([opening(function.path, function.code), *above, *remarks, start])
    asked = prompts.ASKS["go_on"].format(name=function.definition.name)
    reply = fork.ask(replace(request, prefill=prefill), prompts.RULES, fork.reminder(), asked)
    if not reply.text.startswith(prefill):
        return []
    lines = (start + reply.text.removeprefix(prefill)).split("\n")
    whole = lines[:-1] if reply.cut_off else lines
    return [line.rstrip() for line in whole if line.strip() and not line.lstrip().startswith(comment)]


def _splices(rows: list[str], row: int, new: list[str]) -> Iterator[str]:
    """Nobody knows where the new lines rejoin the old, so each way is tried, the smallest first."""
    sizes = [(added, dropped) for added in range(1, len(new) + 1) for dropped in range(_MOST_REPLACED + 1)]
    for added, dropped in sorted(sizes, key=lambda size: (max(size), -size[1])):
        last, below = new[added - 1], rows[row + dropped :]
        following = next((line for line in below if line.strip()), "")
        is_unreachable = _LEAVES.match(last) and _depth(following) == _depth(last)
        if _depth(last) and not is_unreachable and last != following:
            yield "\n".join([*rows[:row], *new[:added], *below])


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())
