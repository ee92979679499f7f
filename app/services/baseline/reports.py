"""The `check` events, each with the seconds that this task really spent on it."""

from ...core.scope import emit
from ...schemas.checks import Check, CheckResult
from ...schemas.events import CheckRun
from ..evidence import report


def report_run(result: CheckResult, stage: str, seconds: float) -> str:
    """Returns the result's line for the receipt."""
    return report(result.model_copy(update={"seconds": seconds}), stage)


def receipt_line(result: CheckResult) -> str:
    return f"{result.check.label()}: {result.summary()}" + " (related tests only)" * result.partial


def report_stop(check: Check, seconds: float) -> None:
    summary = "stopped before its end"
    emit(
        CheckRun(command=check.label(), stage="stopped", ok=True, summary=summary, seconds=round(seconds, 2))
    )
