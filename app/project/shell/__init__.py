"""Shell commands: whether one may run, and running it."""

from .ending import end_orphan
from .policy import Verdict, judge, only_runs
from .process import CommandResult, run_command
from .sandbox import blocked_by_sandbox, confinement, lacks_sandbox, sandbox_in_use, sandbox_problem
from .scratch import run_discarding_writes

__all__ = [
    "CommandResult",
    "Verdict",
    "blocked_by_sandbox",
    "confinement",
    "end_orphan",
    "judge",
    "lacks_sandbox",
    "only_runs",
    "run_command",
    "run_discarding_writes",
    "sandbox_in_use",
    "sandbox_problem",
]
