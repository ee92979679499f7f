"""What it means when a test run fails, or ends early, with no test to blame."""

import re
from collections.abc import Collection

from ...core.secrets import hide
from ...schemas.checks import CheckResult
from ..shell import CommandResult
from .runners.job import Job, Report, ending

_COMPLAINT = re.compile(r"(?im)^.{0,200}\b(fail|failure|error|threshold)\b.{0,200}$")
_COVERAGE_REPORT = re.compile(r"(?m)coverage of|^TOTAL |^All files ")
_NO_TESTS = re.compile(r"No tests found|No test files found|matched no packages")


def complaints_in(ran: CommandResult) -> dict[str, str]:
    """The last lines that tell of a failure, each under its words without their numbers."""
    lines = [match[0].strip() for match in _COMPLAINT.finditer(ran.output[-20_000:])] if ran.exit_code else []
    # A tool such as make only repeats that its command failed.
    own = [hide(line) for line in lines if not re.match(r"make|npm ", line)]
    return {re.sub(r"[\d.]+", "0", line): line for line in own[-50:]}


def fails_as_before(
    job: Job, report: Report, complaints: Collection[str], baseline: CheckResult | None
) -> bool:
    """Whether the tests pass, and the run fails for a reason that the change did not bring."""
    if not (complaints and report.finished and report.itemised and report.tests) or report.failures:
        return False
    is_floor = all(re.search(r"(?i)coverage|threshold", line) for line in complaints)
    if job.narrowed:  # A floor for the whole suite is out of reach of a few tests.
        return is_floor
    # If the exit code was the only failure before, the task may be about it, so it stays a failure.
    if baseline is None or job.check.command in baseline.tests:
        return False
    # Many set-ups measure coverage only once the tests pass.
    was_unmeasured = bool(baseline.failing) and not _COVERAGE_REPORT.search(baseline.output)
    return set(complaints) <= set(baseline.complaints) or (is_floor and was_unmeasured)


def account_for_exit(job: Job, report: Report, ran: CommandResult) -> None:
    """A run that failed or was cut short, with no test to blame, fails as a whole."""
    found_nothing = not report.tests and (ran.exit_code == 5 or _NO_TESTS.search(ran.output))
    is_explained = ran.exit_code == 0 or report.failures or (report.itemised and found_nothing)
    if report.finished and is_explained and not ran.stopped:
        return
    if ending(ran) not in "".join(report.failures.values()):
        explained = ran.exit_code and job.locator.explain_output(ran.output)
        plain = f"It exited with code {ran.exit_code} and printed nothing."
        message = explained or (plain if report.finished and not ran.stopped else ending(ran))
        report.add(job.check.command, "error" if report.itemised and not ran.stopped else "failed", message)


def ran_nothing(job: Job, report: Report, baseline: CheckResult) -> bool:
    """Some runners take an early exit for a file without tests, or for a skip."""
    ran = baseline.passed + (baseline.failing if baseline.itemised else [])
    asked = [test for test in ran if not job.narrowed or not report.tests or test in report.tests]
    return bool(asked) and set(report.tests.values()) <= {"skipped"}
