"""The functions that may be at fault, by the witness's trace and the task's words together."""

import re
from collections import defaultdict
from collections.abc import Sequence

from ...project.checks import HotLine
from ...project.ignore import is_test_path
from ...project.syntax import Definition, definitions
from ...project.workspace import Workspace
from .. import intent
from ..locate import functions_in
from ..retrieval import Excerpt, defined
from ..rewrite import SUSPECTS, Region
from .likeness import likeness
from .reasons import Failure

Place = tuple[str, Definition]


def suspects(
    workspace: Workspace, task: str, failure: Failure | None, hot: Sequence[HotLine], leads: Sequence[Excerpt]
) -> list[Region]:
    """The likeliest first. `leads` are what search and the failure's own text point at."""
    if failure and (missing := _missing(workspace, failure, leads)):
        return [missing]
    pointed = _pointed_at(workspace, leads)
    # A call with a new argument fails before the function runs, and other languages have no trace.
    is_traced = failure and "unexpected keyword" not in failure.error
    heat = (is_traced and _heat(workspace, hot)) or dict.fromkeys(pointed, 1.0)
    if not heat or (not hot and intent.has_traceback(task)):  # Its frames say more than its words.
        return [_region(place) for place in pointed][:SUSPECTS]
    alike = _likeness(workspace, task, list(heat))
    hottest, likest = max(heat.values()), max(alike.values()) or 1

    def score(place: Place) -> float:
        by_search = 1 / (1 + pointed[place]) if place in pointed else 0
        return heat[place] / hottest + alike[place] / likest + by_search

    return [_region(place) for place in sorted(heat, key=score, reverse=True)[:SUSPECTS]]


def _missing(workspace: Workspace, failure: Failure, leads: Sequence[Excerpt]) -> Region | None:
    """Where a Python name that the witness asks for is to be defined."""
    owner, _, name = failure.missing.rpartition(".")
    module = re.search(r"(?:module|from) '([\w.]+)'", failure.error)
    if owner:
        homes = defined(workspace.root, [owner])
    else:
        # Of a package, the module that search likes best.
        inside = module and re.compile(rf"(^|/){module[1].replace('.', '/')}(/|\.py$)")
        homes = [lead for lead in leads if inside and inside.search(lead.path)]
    home = next((each for each in homes if each.path.endswith(".py") and not is_test_path(each.path)), None)
    if not name or home is None:
        return None
    symbol = f"{home.symbol}.{name}" if owner else name
    if any(each.name == symbol for each in definitions(home.path, workspace.read_text(home.path))):
        return None
    return Region(kind="append", path=home.path, name=symbol, start_line=0, end_line=0)


def _heat(workspace: Workspace, hot: Sequence[HotLine]) -> dict[Place, float]:
    """For each function that the witness ran, the score of its hottest line."""
    functions = {path: functions_in(workspace.root, path) for path in {each.path for each in hot}}
    heat: dict[Place, float] = defaultdict(float)
    for path, line, score in hot:
        if owner := next(
            (each for each in functions[path] if each.start_line <= line <= each.end_line), None
        ):
            heat[path, owner] = max(heat[path, owner], score)
    return heat


def _pointed_at(workspace: Workspace, leads: Sequence[Excerpt]) -> dict[Place, int]:
    """Each with the rank of its first lead. A class stands for all of its methods."""
    sources = [lead for lead in leads if not is_test_path(lead.path) and not lead.path.endswith(".pyi")]
    functions = {path: functions_in(workspace.root, path) for path in {lead.path for lead in sources}}
    ranks: dict[Place, int] = {}
    for rank, lead in enumerate(sources, 1):
        for each in functions[lead.path]:
            is_method = bool(lead.symbol) and each.name.rpartition(".")[0] == lead.symbol
            if is_method or each.start_line <= lead.start_line <= each.end_line:
                ranks.setdefault((lead.path, each), rank)
    return ranks


def _likeness(workspace: Workspace, task: str, places: Sequence[Place]) -> dict[Place, float]:
    texts = {path: workspace.read_text(path) for path in {path for path, _ in places}}
    named_code = [(each.name, each.code_in(texts[path])) for path, each in places]
    return dict(zip(places, likeness(task, named_code), strict=True))


def _region(place: Place) -> Region:
    path, each = place
    return Region(
        kind="symbol", path=path, name=each.name, start_line=each.start_line, end_line=each.end_line
    )


def places_of(regions: Sequence[Region]) -> str:
    return ", ".join(f"{each['path']}::{each['name']}" for each in regions)
