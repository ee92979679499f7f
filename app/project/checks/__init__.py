"""A project's tests, linters and type checkers: finding them, running them, and weighing the results."""

from ...schemas.checks import Check, CheckResult
from .comparing import compare, confirm, may_need_longer
from .coverage import changed_spots
from .detect import detect_checks, pinned
from .durations import last_duration
from .elsewhere import tests_elsewhere
from .ids import function_of, name_of, with_ids_of
from .narrowing import runs_tests_of
from .reach import changed_functions
from .related import related_tests, test_files
from .running import run_check
from .spectrum import HotLine, hot_lines
from .traces import Frame, frames
from .weakening import weakened

__all__ = [
    "Check",
    "CheckResult",
    "Frame",
    "HotLine",
    "changed_functions",
    "changed_spots",
    "compare",
    "confirm",
    "detect_checks",
    "frames",
    "function_of",
    "hot_lines",
    "last_duration",
    "may_need_longer",
    "name_of",
    "pinned",
    "related_tests",
    "run_check",
    "runs_tests_of",
    "test_files",
    "tests_elsewhere",
    "weakened",
    "with_ids_of",
]
