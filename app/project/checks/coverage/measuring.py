"""Turns on the coverage tools that fit a run, and judges each changed file by what they report."""

from collections.abc import Callable, Sequence

from ....schemas.checks import FileCoverage
from ...ignore import is_test_path
from ...syntax import language_of
from ...workspace import FileChange
from ..runners.job import Job, Report, Runner
from . import go, istanbul, python, v8
from .answers import Answer, Changed, Reader
from .spots import LOADING, Spot, changed_spots

_JAVASCRIPT = ("javascript", "typescript", "tsx")
_TOOLS: dict[str, list[tuple[tuple[str | None, ...], Callable[[Job, Changed], Reader]]]] = {
    "go": [(("go",), go.measure)],
    "jest": [(_JAVASCRIPT, istanbul.measure_jest)],
    "vitest": [(_JAVASCRIPT, istanbul.measure_vitest)],
    # These two are turned on by variables, so they work inside any command.
    "": [(("python", None), python.measure), (_JAVASCRIPT, v8.measure)],
}
"""By `Runner.coverage`: each tool, after the languages that it measures."""


def measure(
    job: Job, runner: Runner, changes: Sequence[FileChange]
) -> Callable[[Report], dict[str, FileCoverage]]:
    """Called before the runner prepares its command. The result is called after the run."""
    changed = {
        change.path: changed_spots(change) if language_of(change.path) else [LOADING]
        for change in changes
        if change.after is not None and not is_test_path(change.path)
    }
    readers = []
    for languages, tool in _TOOLS[runner.coverage]:
        files = {path: spots for path, spots in changed.items() if spots and language_of(path) in languages}
        if files:
            readers.append(tool(job, files))

    def read(report: Report) -> dict[str, FileCoverage]:
        answers = {path: answer for reader in readers for path, answer in reader(report).items()}
        judged = {path: _judge(changed[path], answer) for path, answer in answers.items()}
        return {path: coverage for path, coverage in judged.items() if coverage}

    return read


def _judge(spots: Sequence[Spot], answer: Answer) -> FileCoverage | None:
    """Where functions changed, loading the file is not enough: some of their changed code must run."""
    answers = {spot: answer(spot) for spot in spots}
    deciding = {answers[spot] for spot in [spot for spot in spots if spot.needs_call] or spots}
    if True not in deciding and None in deciding:
        return None
    missed = {spot.line for spot in spots if spot.is_changed and answers[spot] is False}
    return FileCoverage(ran=True in deciding, missed=sorted(missed))
