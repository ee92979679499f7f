"""Shell commands: whether one may run, and running it."""

from .policy import Verdict, judge, only_runs
from .process import CommandResult, run_command
from .sandbox import blocked_by_sandbox, sandbox_problem
from .scratch import run_discarding_writes
from .system import end_orphan

__all__ = [
    "CommandResult",
    "Verdict",
    "blocked_by_sandbox",
    "end_orphan",
    "judge",
    "only_runs",
    "run_command",
    "run_discarding_writes",
    "sandbox_problem",
]
