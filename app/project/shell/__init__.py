"""Shell commands: whether one may run, and running it."""

from .policy import Verdict, judge, only_runs
from .process import CommandResult, run_command
from .sandbox import blocked_by_sandbox, sandbox_problem
from .system import end_orphan

__all__ = [
    "CommandResult",
    "Verdict",
    "blocked_by_sandbox",
    "end_orphan",
    "judge",
    "only_runs",
    "run_command",
    "sandbox_problem",
]
