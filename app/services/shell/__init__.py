"""Shell commands: whether one may run, and running it."""

from .policy import Verdict, judge, matches_rules
from .process import CommandResult, run_command
from .sandbox import blocked_by_sandbox, sandbox_problem
from .system import end_orphan

__all__ = [
    "CommandResult",
    "Verdict",
    "blocked_by_sandbox",
    "end_orphan",
    "judge",
    "matches_rules",
    "run_command",
    "sandbox_problem",
]
