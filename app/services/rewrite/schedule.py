"""The order in which candidates are tried: single lines first, since they are quick and change least."""

from collections.abc import Sequence
from typing import NamedTuple

from ...core.models.profile import ModelProfile
from ...project.checks import HotLine
from ...project.syntax import definitions
from ...project.workspace import Workspace
from .code_blocks import dedented
from .regions import Region, nearest_definition
from .statements import Statement, statements

SUSPECTS = 4
_SUSPECT_ORDER = (0, 0, 1, 0, 0, 2, 1, 0, None, 0, 3, 2)
"""The likeliest suspect gets half of the rewrites. None is the last in the list: the whole file."""
_LINES_OF_THE_FIRST, _LINES_OF_OTHERS = 16, 8


class Move(NamedTuple):
    region: Region
    statement: Statement | None = None
    """The one line to write again; without it, the whole region is."""
    tries: int = 0
    """How often the same was asked before."""


def moves(
    workspace: Workspace, model: ModelProfile, suspects: Sequence[Region], hot: Sequence[HotLine]
) -> list[Move]:
    lines = [
        Move(region, statement)
        for rank, region in enumerate(suspects[:SUSPECTS])
        if region["kind"] == "symbol" and model.prefill
        for statement in _hottest(workspace, region, hot, _LINES_OF_OTHERS if rank else _LINES_OF_THE_FIRST)
    ]
    again = [move._replace(tries=1) for move in lines if move.region == suspects[0]]
    guesses = [*lines, *again][: model.line_guesses]
    rewrites = _rewrites(suspects, model.candidates)
    return [*guesses[: len(lines)], *rewrites[:1], *guesses[len(lines) :], *rewrites[1:]]


def _rewrites(regions: Sequence[Region], count: int) -> list[Move]:
    # A whole file is slow to write and gives the model the most to spoil, so it is a late resort.
    narrow = [regions[0], *(region for region in regions[1:] if region["kind"] != "file")]
    ranks = [_SUSPECT_ORDER[index % len(_SUSPECT_ORDER)] for index in range(count)]
    order = [regions[-1] if rank is None else narrow[rank if rank < len(narrow) else 0] for rank in ranks]
    return [Move(region, tries=order[:index].count(region)) for index, region in enumerate(order)]


def _hottest(workspace: Workspace, region: Region, hot: Sequence[HotLine], most: int) -> list[Statement]:
    """In the order of the text, so that the server has read all but the last line of each prompt before."""
    path = region["path"]
    text = workspace.read_for_model(path)
    target = nearest_definition(region, definitions(path, text))
    if target is None:
        return []
    found = statements(path, dedented(target.code_in(text)))
    scores = {each.line - target.start_line: each.score for each in hot if each.path == path}
    ran = [each for each in found if each.row in scores] or found
    return sorted(sorted(ran, key=lambda each: -scores.get(each.row, 0))[:most])
