"""The model goes on from the top of a function, and never sees the suspect lines, which it would copy."""

import re
from collections.abc import Iterator

from ...core.chat import Request
from ...project.syntax import language_of, syntax_error
from ...prompts import rewrite as prompts
from ...prompts.fork import Fork
from .code_blocks import docstring_rows, opening
from .functions import Function

_TOKENS = 48
_MOST_REPLACED = 4
_LONGEST_DOCSTRING = 6
_LEAVES = re.compile(r"\s*(return|raise|throw|continue|break)\b")


def continuations(fork: Fork, function: Function, row: int, start: str, *, tries: int) -> list[str]:
    """The function with a few new lines at `row`. They begin with `start`, which holds their indent."""
    rows = function.code.split("\n")
    docstring = docstring_rows(function.path, function.code) or range(0)
    unread = docstring if len(docstring) > _LONGEST_DOCSTRING else range(0)
    above = [line for index, line in enumerate(rows[:row]) if index not in unread]
    prefill = "\n".join([opening(function.path, function.code), *above, start]).rstrip()
    request = Request(
        _TOKENS, fork.model.temperature if tries else 0, prefill=prefill, stop=["\n```", "\n\n"]
    )
    asked = prompts.ASKS["go_on"].format(name=function.definition.name)
    reply = fork.ask(request, prompts.RULES, fork.reminder(), asked)
    if not reply.text.startswith(prefill):
        return []
    lines = (start.rstrip() + reply.text.removeprefix(prefill)).split("\n")
    comment = "#" if language_of(function.path) == "python" else "//"
    whole = lines[:-1] if reply.cut_off else lines
    new = [line.rstrip() for line in whole if line.strip() and not line.lstrip().startswith(comment)]
    return [code for code in _splices(rows, row, new) if not syntax_error(function.path, code)]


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
