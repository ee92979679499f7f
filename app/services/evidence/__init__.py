"""What the checks say about a task: what there is to fix, and whether a change fixed it."""

from .copies import copies_in
from .facts import Facts, wanted_failures
from .runs import Checked, check_after, first_run, try_with_old_tests
from .tampering import renames_in, weakenings
from .targets import failures_in, failures_to_show, targets_of
from .verdict import Verdict, weigh

__all__ = [
    "Checked",
    "Facts",
    "Verdict",
    "check_after",
    "copies_in",
    "failures_in",
    "failures_to_show",
    "first_run",
    "renames_in",
    "targets_of",
    "try_with_old_tests",
    "wanted_failures",
    "weakenings",
    "weigh",
]
