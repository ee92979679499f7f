"""Many versions of a function against a few tests, in one run and with no file written. Python only."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...core.errors import ToolError
from ...core.settings import Settings
from ...core.storage import read_records
from ...schemas.checks import Check
from .limits import first_run_limits
from .runners import runner_for
from .runners.job import CannotRun
from .runners.python import PYTEST, UNITTEST, has_events
from .runners.unknown import DJANGO
from .running import job_for, run_tests

_TOTAL_SECONDS = 30


class Variant(NamedTuple):
    path: str
    name: str
    """As in `Class.method`."""
    first: int
    last: int
    """The lines of the definition that it replaces."""
    code: str


def screen(
    check: Check,
    tests: Sequence[str],
    variants: Sequence[Variant],
    root: Path,
    settings: Settings,
    seconds: float,
) -> tuple[list[bool | None], float]:
    """Whether each variant passes the tests, with `seconds` for each. None where that could not be tried.

    Also gives the seconds spent.
    This only spares real runs: a variant that passes here has proved nothing.
    """
    passed: dict[int, bool] = {}
    spent = 0.0
    limits = first_run_limits(settings)
    try:
        with job_for(check, root, settings, list(tests), limits) as job:
            if variants and runner_for(job) in (PYTEST, UNITTEST, DJANGO):
                file = job.scratch / "variants.json"
                given = {
                    "tests": [_as_the_runner_has_it(test, root) for test in tests],
                    "variants": [each._asdict() | {"file": str(root / each.path)} for each in variants],
                    "seconds": seconds,
                    "total_seconds": _TOTAL_SECONDS,
                }
                file.write_text(json.dumps(given), encoding="utf-8")
                job.variables["IN_MINI_CURSOR_SCREEN"] = str(file)
                spent = run_tests(job, limits, None).seconds
                events = read_records(job.scratch / "events.jsonl") if has_events(job) else ()
                passed = {each["index"]: each["passed"] for each in events if each.get("event") == "screened"}
    except (CannotRun, ToolError):
        passed = {}
    return [passed.get(index) for index in range(len(variants))], round(spent, 2)


def _as_the_runner_has_it(test: str, root: Path) -> str:
    path, separator, name = test.partition("::")
    return f"{root / path}{separator}{name}"
