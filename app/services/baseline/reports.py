"""The `check` events, each with the seconds that this task really spent on it."""

from ...core.scope import emit
from ...schemas.checks import Check, CheckResult
from ...schemas.events import CheckRun


def report_run(result: CheckResult, stage: str, seconds: float) -> str:
    """Returns the result's line for the receipt."""
    label, seconds = result.check.label(), round(seconds, 2)
    emit(CheckRun(command=label, stage=stage, ok=result.ok, summary=_summary(result), seconds=seconds))
    return receipt_line(result)


def receipt_line(result: CheckResult) -> str:
    return f"{result.check.label()}: {_summary(result)}"


def _summary(result: CheckResult) -> str:
    return result.summary() + " (related tests only)" * result.partial


def report_stop(check: Check, seconds: float) -> None:
    summary = "stopped before its end"
    emit(
        CheckRun(command=check.label(), stage="stopped", ok=True, summary=summary, seconds=round(seconds, 2))
    )
