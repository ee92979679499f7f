"""Where a fault lies, from evidence that needs no model: traced tests, tracebacks and names in code."""

import math
from collections.abc import Sequence
from contextlib import suppress

from ..core.errors import ToolError
from ..core.scope import emit
from ..graph.env import Env
from ..project.checks import CheckResult, HotLine, frames, hot_lines
from ..project.ignore import is_secret, is_test_path
from ..project.syntax import syntax_error
from ..schemas.events import CheckRun
from ..services.mentions import code_names_in
from ..services.retrieval import defined
from .regions import Region, file_region, function_region, functions_in, is_small

MOST_SUSPECTS = 4
_MOST_NAMES = 20
_NAMED_BONUS, _CLUE_BONUS = 0.25, 0.1
"""Added to a function's score, which is 1 for one line that only the failing tests run."""
_SHARPNESS = 6
"""A function's score is this norm of its lines' scores: the hottest decides, and more break near ties."""
_FAILURE_CHARACTERS = 900

Place = tuple[str, int]
"""A path and a line."""


def failure_of(results: Sequence[CheckResult], tests: Sequence[str]) -> str:
    return "\n".join(filter(None, (each.failure_text(_FAILURE_CHARACTERS, list(tests)) for each in results)))


def traced(env: Env, results: Sequence[CheckResult], tests: Sequence[str]) -> list[HotLine]:
    """Runs the tests again, to find the lines that `tests` run and the passing ones do not."""
    hot: list[HotLine] = []
    for result in results:
        with env.workspace.lock():
            lines, seconds = hot_lines(result, tests, env.root, env.settings)
        if seconds:
            command, summary = result.check.label(), "traced, to see which lines the failing tests run"
            emit(
                CheckRun(
                    command=command, stage="traced", ok=False, summary=summary, seconds=round(seconds, 2)
                )
            )
        hot += lines
    return hot


def stack_in(env: Env, text: str) -> list[Place]:
    """The frames of a traceback that are not in tests, innermost first."""
    return [
        (each.path, each.line) for each in reversed(frames(text, env.root)) if not is_test_path(each.path)
    ]


def definitions_named(env: Env, text: str) -> list[Place]:
    """Where the names that `text` writes as code are defined, outside the tests."""
    homes = defined(env.root, code_names_in(text)[:_MOST_NAMES])
    return [(each.path, each.start_line) for each in homes if not is_test_path(each.path)]


def find_suspects(
    env: Env, words: str, failure: str, hot: Sequence[HotLine], paths: Sequence[str]
) -> list[Region]:
    """The likeliest first. Any function of a small file in `paths` is a suspect too, and at last the file."""
    named = definitions_named(env, words)
    stack = [*stack_in(env, words), *stack_in(env, failure)]
    clues = [*stack, *named, *definitions_named(env, failure)]
    texts = _sources(env, [*(each.path for each in hot), *(path for path, _ in clues), *paths])
    window = env.model.window
    functions = [
        function_region(path, each)
        for path, text in texts.items()
        for each in functions_in(path, text, window)
    ]
    small = [path for path, text in texts.items() if is_small(text, window)]
    regions = [
        *(file_region("file", path) for path in small if syntax_error(path, texts[path])),
        *_by_heat(functions, hot, clues, named),
        *(each for place in clues for each in functions if holds(each, place)),
        *(each for each in functions if each["path"] in paths and each["path"] in small),
        *(file_region("file", path) for path in small if path in paths or path in dict(stack)),
    ]
    return [region for index, region in enumerate(regions) if region not in regions[:index]]


def holds(region: Region, place: Place) -> bool:
    return region["path"] == place[0] and region["start_line"] <= place[1] <= region["end_line"]


def _sources(env: Env, paths: Sequence[str]) -> dict[str, str]:
    """The texts of these files. Tests are the judges, so they are no suspects."""
    texts = {}
    for path in dict.fromkeys(paths):
        if not is_test_path(path) and not is_secret(path):
            with suppress(ToolError):
                texts[path] = env.workspace.read_for_model(path)
    return texts


def _by_heat(
    functions: Sequence[Region], hot: Sequence[HotLine], clues: Sequence[Place], named: Sequence[Place]
) -> list[Region]:
    """The functions that the failing tests ran. Where the same tests run many, the other clues decide."""
    scored = []
    for function in functions:
        heat = sum(each.score**_SHARPNESS for each in hot if holds(function, (each.path, each.line)))
        if heat:
            rank = next((rank for rank, clue in enumerate(clues, 1) if holds(function, clue)), math.inf)
            is_named = any(holds(function, place) for place in named)
            scored.append((heat ** (1 / _SHARPNESS) + _NAMED_BONUS * is_named + _CLUE_BONUS / rank, function))
    return [function for _, function in sorted(scored, key=lambda pair: -pair[0])]
