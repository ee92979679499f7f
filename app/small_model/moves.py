"""The order in which candidates are written: single lines first, since they are quick and change least."""

import re
from collections.abc import Sequence
from typing import NotRequired

# Before Python 3.12, Pydantic makes a schema of no other TypedDict, and LangGraph's server needs one.
from typing_extensions import TypedDict

from ..graph.env import Env
from ..project.checks import HotLine
from ..project.syntax import without_comments
from ..schemas.transcript import Call
from .code_blocks import dedented, docstring_rows
from .regions import Region
from .suspects import MOST_SUSPECTS

MAX_LINE_GUESSES = 36
_LINES_OF_THE_FIRST, _LINES_OF_OTHERS = 16, 8
_SUSPECT_ORDER = (0, 0, 1, 0, 0, 2, 1, 0, None, 0, 3, 2)
"""The likeliest suspect gets half of the rewrites. None is the last in the list: the whole file."""
_OPENING = re.compile(
    r"""\s*(?:
        for\b.*?\ (?:in|of)\b
      | (?:\}\ )?(?:else\ if|elif|if|while|for|return|yield|raise|throw)\b
      | [\w.,\[\]:*\ -]*?[\w\]](?=\ (?:[-+*/%|&^:]|//|<<|>>)?=\ )
      | [A-Za-z_][\w.]*(?=\()
    )""",
    re.VERBOSE,
)
"""A statement's keyword, its target or what it calls. A model that starts from it writes a line that fits."""


class Move(TypedDict):
    region: Region
    tries: int
    """How often the same was asked before."""
    row: NotRequired[int]
    """The one row of the function to write again. Without it, the whole region is written."""
    slow: NotRequired[Call]
    """A candidate whose tests ran out of time. It is tried again, with the time of a first run."""


def moves_for(env: Env, suspects: Sequence[Region], hot: Sequence[HotLine]) -> list[Move]:
    lines = [
        Move(region=region, tries=0, row=row)
        for rank, region in enumerate(suspects[:MOST_SUSPECTS])
        if region["kind"] == "function" and env.model.prefill
        for row in _hottest_rows(env, region, hot, _LINES_OF_OTHERS if rank else _LINES_OF_THE_FIRST)
    ]
    again: list[Move] = [{**move, "tries": 1} for move in lines if move["region"] == suspects[0]]
    guesses = [*lines, *again][:MAX_LINE_GUESSES]
    rewrites = _rewrites(suspects, env.settings.max_candidates)
    return [*guesses[: len(lines)], *rewrites[:1], *guesses[len(lines) :], *rewrites[1:]]


def openings(path: str, code: str) -> dict[int, str]:
    """By row, the opening of each statement of a function's body that stands on one line."""
    docstring = docstring_rows(path, code)
    first = docstring.stop if docstring is not None else 1
    found = {}
    for row, line in enumerate(without_comments(path, code)):
        opening = _OPENING.match(line) if row >= first and _is_closed(line) else None
        if opening and line[opening.end() :].strip(" :;{"):
            found[row] = opening[0]
    return found


def _is_closed(line: str) -> bool:
    bare = re.sub(r"""(["'])(?:\\.|(?!\1).)*\1""", "", line)
    return all(bare.count(left) == bare.count(right) for left, right in ("()", "[]")) and line[-1:] != "\\"


def _rewrites(regions: Sequence[Region], count: int) -> list[Move]:
    # A whole file is slow to write and gives the model the most to spoil, so it is a late resort.
    narrow = [regions[0], *(region for region in regions[1:] if region["kind"] != "file")]
    ranks = [_SUSPECT_ORDER[index % len(_SUSPECT_ORDER)] for index in range(count)]
    order = [regions[-1] if rank is None else narrow[rank if rank < len(narrow) else 0] for rank in ranks]
    return [Move(region=region, tries=order[:index].count(region)) for index, region in enumerate(order)]


def _hottest_rows(env: Env, region: Region, hot: Sequence[HotLine], most: int) -> list[int]:
    """In the order of the text, so that the server's cache holds all but the last line of each prompt."""
    path, first = region["path"], region["start_line"]
    lines = env.workspace.read_for_model(path).split("\n")[first - 1 : region["end_line"]]
    rows = list(openings(path, dedented("\n".join(lines))))
    scores = {each.line - first: each.score for each in hot if each.path == path}
    ran = [row for row in rows if row in scores] or rows
    return sorted(sorted(ran, key=lambda row: -scores.get(row, 0))[:most])
