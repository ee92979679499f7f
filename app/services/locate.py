"""Where the work lies, from evidence that needs no model."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from ..core.errors import ToolError
from ..project.checks import HotLine, frames
from ..project.ignore import is_test_path
from ..project.syntax import Definition, definitions
from ..project.workspace import Workspace
from . import intent
from .retrieval import Excerpt, defined

_MOST = 20
_MOST_TRACED = 6
_NAMED_BONUS, _CLUE_BONUS = 0.25, 0.1
"""Added to a function's score, which is 1 for one line that only the failing tests run."""
_SHARPNESS = 6
"""A function's score is this norm of its lines' scores: the hottest decides, and more break near ties."""


def places_in(root: Path, request: str, failure: str) -> list[tuple[str, int]]:
    """The frames of the tracebacks, innermost last."""
    return [(frame.path, frame.line) for text in (failure, request) for frame in frames(text, root)]


def locate(
    root: Path, request: str, failure: str, ranked: Sequence[Excerpt], hot: Sequence[HotLine] = ()
) -> list[Excerpt]:
    """The innermost frames, then what the task names or the failing test calls, then what search ranked.

    Where the tests were traced, the functions that the failing ones ran come before all of these.
    """
    pointed = [Excerpt(path, "", line, line) for path, line in reversed(places_in(root, request, failure))]
    names = [*intent.code_names_in(request), *intent.called_in(failure)][:_MOST]
    named = defined(root, names) if names else []
    known = list(dict.fromkeys((each.path, each.symbol) for each in ranked))
    homes = Counter(each.symbol.rpartition(".")[2] for each in named)
    # A name that is defined in many places, such as `get`, says little unless search agrees.
    agreed = sorted(
        (each for each in named if (each.path, each.symbol) in known),
        key=lambda each: known.index((each.path, each.symbol)),
    )
    unique = [each for each in named if homes[each.symbol.rpartition(".")[2]] == 1]
    clues = [*pointed, *agreed, *unique, *ranked]
    leads = dict.fromkeys([*_hot_functions(root, hot, clues, intent.code_names_in(request)), *clues])
    return sorted(leads, key=lambda lead: is_test_path(lead.path))[:_MOST]


def runs_what_is_described(root: Path, request: str, hot: Sequence[HotLine], found: Sequence[str]) -> bool:
    """Whether failing tests run the code that a task names or, if it names none, that search `found`."""
    names = [*intent.code_names_in(request), *re.findall(r"(?i)^\W*(?:fix|debug|repair) (\w+)", request)]
    if named := defined(root, names[:_MOST]):
        return any(_lies_in(Excerpt(path, "", line, line), each) for path, line, _ in hot for each in named)
    return any(each.path in found for each in hot if each.score == hot[0].score)


def _hot_functions(
    root: Path, hot: Sequence[HotLine], clues: Sequence[Excerpt], named: Sequence[str]
) -> list[Excerpt]:
    """By their hottest lines. Many are run by just the same tests, and then the other clues decide."""
    functions = {path: functions_in(root, path) for path in {each.path for each in hot}}
    heat: dict[Excerpt, float] = defaultdict(float)
    for path, line, score in hot:
        owner = next((each for each in functions[path] if each.start_line <= line <= each.end_line), None)
        if owner:
            heat[Excerpt(path, owner.name, owner.start_line, owner.end_line)] += score**_SHARPNESS
    scores: dict[Excerpt, float] = {}
    for lead, total in heat.items():
        rank = next((rank for rank, clue in enumerate(clues, 1) if _lies_in(clue, lead)), math.inf)
        is_named = lead.symbol.rpartition(".")[2] in named
        scores[lead] = total ** (1 / _SHARPNESS) + _NAMED_BONUS * is_named + _CLUE_BONUS / rank
    return sorted(scores, key=lambda lead: -scores[lead])[:_MOST_TRACED]


def functions_in(root: Path, path: str) -> list[Definition]:
    """Outer ones first."""
    try:
        found = definitions(path, Workspace(root).read_text(path))
    except ToolError:
        return []
    return sorted(
        (each for each in found if each.kind in ("function", "method")), key=lambda each: each.depth
    )


def _lies_in(clue: Excerpt, lead: Excerpt) -> bool:
    return clue.path == lead.path and lead.start_line <= clue.start_line <= lead.end_line
