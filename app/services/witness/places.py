"""The functions that may be at fault, by the witness's trace and the task's words together."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from ...project.checks import HotLine
from ...project.ignore import is_test_path
from ...project.index.words import FILLER
from ...project.syntax import Definition, definitions
from ...project.workspace import Workspace
from ..locate import functions_in
from ..retrieval import Excerpt, defined
from ..rewrite import SUSPECTS, Region
from .reasons import Failure

Place = tuple[str, Definition]


def suspects(
    workspace: Workspace, task: str, failure: Failure, hot: Sequence[HotLine], leads: Sequence[Excerpt]
) -> list[Region]:
    """The likeliest first. `leads` are what search and the failure's own text point at."""
    if missing := _missing(workspace, failure, leads):
        return [missing]
    heat = _heat(workspace, hot)
    # A call with a new argument fails before the function runs, and other languages have no trace.
    if not heat or "unexpected keyword" in failure.error:
        return [_region(place) for place in _pointed_at(workspace, leads)[:SUSPECTS]]
    likeness, pointed = _likeness(workspace, task, list(heat)), _pointed_at(workspace, leads)
    hottest, likest = max(heat.values()), max(likeness.values()) or 1

    def score(place: Place) -> float:
        by_search = 1 / (2 + pointed.index(place)) if place in pointed else 0
        return heat[place] / hottest + likeness[place] / likest + by_search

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


def _pointed_at(workspace: Workspace, leads: Sequence[Excerpt]) -> list[Place]:
    sources = [lead for lead in leads if not is_test_path(lead.path)]
    functions = {path: functions_in(workspace.root, path) for path in {lead.path for lead in sources}}
    places = (
        (lead.path, each)
        for lead in sources
        for each in functions[lead.path]
        if each.start_line <= lead.start_line <= each.end_line
    )
    return list(dict.fromkeys(places))


def _likeness(workspace: Workspace, task: str, places: Sequence[Place]) -> dict[Place, float]:
    """The task's words in each function. Rare ones count for more, as do those in its name."""
    texts = {path: workspace.read_text(path) for path in {path for path, _ in places}}
    asked = _words(task)
    shared = {(path, each): asked & _words(each.code_in(texts[path])) for path, each in places}
    spread = Counter(word for words in shared.values() for word in words)

    def weight(words: set[str]) -> float:
        return sum(math.log(1 + len(places) / max(spread[word], 1)) for word in words)

    return {
        place: weight(words) / math.log(8 + place[1].end_line - place[1].start_line)
        + weight(asked & _words(place[1].name))
        for place, words in shared.items()
    }


def _words(text: str) -> set[str]:
    spaced = re.sub(r"([a-z])([A-Z])", r"\1 \2", text).lower()
    return {word[:6].removesuffix("s") for word in re.findall(r"[a-z]{2,}", spaced) if word not in FILLER}


def _region(place: Place) -> Region:
    path, each = place
    return Region(
        kind="symbol", path=path, name=each.name, start_line=each.start_line, end_line=each.end_line
    )
