"""Many versions of a function against a few tests, in one run and with no file written. Python only."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import ToolError
from ...core.secrets import hide
from ...core.settings import Settings
from ...core.storage import read_records
from ...schemas.checks import Check
from ..known_secrets import known_secrets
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


class Screening(NamedTuple):
    passes: list[bool | None]
    """For each variant. None where it could not be tried."""
    gives: list[str]
    """For each variant that failed an `==` in the first test, the left side. Only pytest tells."""
    gives_now: str
    """The same for the code as it is."""
    seconds: float


def screen(
    check: Check,
    tests: Sequence[str],
    variants: Sequence[Variant],
    root: Path,
    settings: Settings,
    seconds: float,
) -> Screening:
    """Runs the tests on each variant, with `seconds` for each.

    This only spares real runs: a variant that passes here has proved nothing.
    """
    events: list[dict[str, Any]] = []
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
                events = list(read_records(job.scratch / "events.jsonl")) if has_events(job) else []
    except (CannotRun, ToolError):
        events = []
    passed = {each["index"]: each["passed"] for each in events if each.get("event") == "screened"}
    gave = {each["index"]: each["text"] for each in events if each.get("event") == "gave"}
    known = known_secrets(root) if gave else {}
    gave = {index: hide(text, known=known) for index, text in gave.items()}
    return Screening(
        passes=[passed.get(index) for index in range(len(variants))],
        gives=[gave.get(index, "") for index in range(len(variants))],
        gives_now=gave.get(None, ""),
        seconds=round(spent, 2),
    )


def _as_the_runner_has_it(test: str, root: Path) -> str:
    path, separator, name = test.partition("::")
    return f"{root / path}{separator}{name}"
