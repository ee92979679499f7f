"""Which lines the failing tests run and the passing ones do not."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...core.errors import ToolError
from ...core.settings import Settings
from ...schemas.checks import CheckResult
from ..ignore import is_ignored, is_test_path
from .limits import limits_after
from .runners import runner_for
from .runners.job import CannotRun
from .runners.python import PYTEST, UNITTEST, read_lines_run
from .runners.unknown import DJANGO
from .running import job_for, run_tests

_QUICK_SECONDS = 10
"""A quicker suite is traced whole. Of a slower one, only the files with a failing test are."""
_SLOWER = 2
"""The timeout of a traced run, as a multiple of the usual one."""
_MOST_LINES = 300


class HotLine(NamedTuple):
    path: str
    line: int
    score: float
    """1 if every failing test runs the line and no passing test does."""


def hot_lines(
    before: CheckResult, targets: Sequence[str], root: Path, settings: Settings
) -> tuple[list[HotLine], float]:
    """Runs the tests again, traced. Gives the hottest lines first, and the seconds spent. Python only."""
    failing = [test for test in targets if "::" in test and test in before.tests]
    if not failing or before.timed_out:  # Where a test hung, its frame says enough.
        return [], 0
    is_quick = before.seconds <= _QUICK_SECONDS
    only = before.only if is_quick else list(dict.fromkeys(test.partition("::")[0] for test in failing))
    limits = limits_after(before, only, settings)
    limits = replace(limits, seconds=min(_SLOWER * limits.seconds, settings.check_timeout))
    try:
        with job_for(before.check, root, settings, only, limits) as job:
            if runner_for(job) not in (PYTEST, UNITTEST, DJANGO):
                return [], 0
            job.variables["IN_MINI_CURSOR_TRACE"] = str(root)
            seconds = run_tests(job, before).seconds
            ran = read_lines_run(job)
    except (CannotRun, ToolError):
        return [], 0
    scored = ochiai(ran, failing, before.passed)
    paths = {each.path for each in scored}
    sources = {path for path in paths if not is_test_path(path) and not is_ignored(root, path)}
    return [each for each in scored if each.path in sources][:_MOST_LINES], seconds


def ochiai(
    ran: Mapping[str, set[tuple[str, int]]], failing: Sequence[str], passing: Sequence[str]
) -> list[HotLine]:
    """The Ochiai coefficient of each line that a failing test ran."""
    bad, good = (
        Counter(line for test in tests for line in ran.get(test, ())) for tests in (failing, passing)
    )
    lines = (
        HotLine(*place, round(count / math.sqrt(len(failing) * (count + good[place])), 3))
        for place, count in bad.items()
    )
    return sorted(lines, key=lambda each: (-each.score, each.path, each.line))
