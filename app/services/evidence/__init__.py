"""What the checks say about a task: what there is to fix, and whether a change fixed it."""

from .copies import copies_in
from .facts import Facts
from .runs import Checked, check_after, first_run, report, try_with_old_tests
from .tampering import weakenings
from .targets import likely_failures, related_failures, targets_of
from .verdict import Verdict, weigh

__all__ = [
    "Checked",
    "Facts",
    "Verdict",
    "check_after",
    "copies_in",
    "first_run",
    "likely_failures",
    "related_failures",
    "report",
    "targets_of",
    "try_with_old_tests",
    "weakenings",
    "weigh",
]
