"""Running one check, and making a result of what it left."""

import json
import re
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...core.errors import StorageError, ToolError
from ...core.secrets import hide
from ...core.settings import Settings
from ...schemas.checks import Check, CheckResult, Problem
from ..known_secrets import known_secrets
from ..shell import CommandResult
from ..shell.environment import bytecode_folder, prepare_cache, private_cache
from ..shell.parsing import require_runnable, simple_words
from .causes import blocked_line, outside_cause
from .durations import record_duration
from .limits import Limits, first_run_limits, limits_after
from .linters import lint_command, read_problems
from .runners import runner_for
from .runners.job import CannotRun, Job, Report, ending

MAX_READ_BYTES = 64_000_000
MAX_KEPT_OUTPUT = 4_000
MAX_KEPT_MESSAGE = 2_000
_MOST_WATCHED = 100
_COMPLAINT = re.compile(r"(?im)^.{0,200}\b(fail|failure|error|threshold)\b.{0,200}$")
_COVERAGE_REPORT = re.compile(r"(?m)coverage of|^TOTAL |^All files ")
_NO_TESTS = re.compile(r"No tests found|No test files found|matched no packages")


def run_check(
    check: Check,
    root: Path,
    settings: Settings,
    *,
    only: Iterable[str] = (),
    baseline: CheckResult | None = None,
    is_patient: bool = False,
    changed: Mapping[str, list[str]] | None = None,
) -> CheckResult:
    """`only` names test files or ids; a runner that cannot pick them runs all.

    `baseline` sets the caps, unless `is_patient`. With `changed`, the result says whether that code ran.
    """
    chosen = list(only)
    limits = limits_after(baseline if check.kind == "test" and not is_patient else None, chosen, settings)
    ran_before = baseline is not None and not baseline.could_not_run
    try:
        with job_for(check, root, settings, chosen, limits) as job:
            if changed and len(changed) <= _MOST_WATCHED:
                files = {str(root / path): names for path, names in changed.items()}
                job.variables["IN_MINI_CURSOR_CHANGED"] = json.dumps(files)
            result = (
                run_tests(job, limits, baseline if ran_before else None)
                if check.kind == "test"
                else _run_linter(job, limits, ran_before)
            )
    except (CannotRun, ToolError) as error:
        return CheckResult(check=check, ok=False, could_not_run=str(error).rstrip("."))
    if not result.ok:
        _hide_secrets(result, root)
    if not (result.partial or result.could_not_run or (result.timed_out and ran_before)):
        record_duration(root, check, result.seconds - result.hung_seconds)
    return result


def _hide_secrets(result: CheckResult, root: Path) -> None:
    """A failure shows values, and goes to the model."""
    hidden = partial(hide, known=known_secrets(root))
    result.failures = {test: hidden(message) for test, message in result.failures.items()}
    result.problems = [each.model_copy(update={"message": hidden(each.message)}) for each in result.problems]
    result.could_not_run = hidden(result.could_not_run)


@contextmanager
def job_for(check: Check, root: Path, settings: Settings, only: list[str], limits: Limits) -> Iterator[Job]:
    require_runnable(check.command)
    words = simple_words(check.command, root / check.folder) or []
    variables = {}
    while words and (assignment := re.fullmatch(r"(?s)([A-Za-z_]\w*)=(.*)", words[0])):
        variables[assignment[1]] = assignment[2]
        del words[0]
    if not (root / check.folder).is_dir():
        raise CannotRun(f"the folder {check.folder} is gone")
    prepare_cache(root)
    try:
        with tempfile.TemporaryDirectory(dir=private_cache(root), ignore_cleanup_errors=True) as name:
            try:
                yield Job(
                    check,
                    root,
                    settings,
                    Path(name),
                    words,
                    variables,
                    only,
                    limits.test_seconds,
                    limits.package_seconds,
                )
            finally:
                shutil.rmtree(bytecode_folder(root, Path(name)), ignore_errors=True)
    except OSError as error:
        raise StorageError(f"Cannot run {check.command}: {error}.") from error


@contextmanager
def _leaving_no_litter(folder: Path, patterns: tuple[str, ...]) -> Iterator[None]:
    def present() -> set[Path]:
        return {path for pattern in patterns for path in folder.glob(pattern)}

    before, old_folders = present(), {folder, *folder.iterdir()}
    try:
        yield
    finally:
        for path in present() - before:
            if path.parent not in old_folders:
                continue
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)


def _execute(job: Job, command: str, limits: Limits) -> CommandResult:
    return job.run(
        command,
        variables=job.variables,
        timeout=limits.seconds,
        max_output=MAX_READ_BYTES,
        max_memory=limits.memory,
        max_silence=limits.silence,
    )


def run_tests(job: Job, limits: Limits, baseline: CheckResult | None) -> CheckResult:
    runner = runner_for(job)
    generous = replace(first_run_limits(job.settings), silence=None)
    limits = replace(
        limits,
        seconds=limits.seconds + runner.build_seconds,
        silence=limits.silence and limits.silence + runner.build_seconds if runner.talks else None,
        memory=generous.memory if runner.build_seconds else limits.memory,
    )
    with _leaving_no_litter(job.folder, runner.litter):
        command = runner.prepare(job)
        ran = _execute(job, runner.build(job), generous) if runner.build else None
        if ran is None or ran.exit_code == 0:
            ran = _execute(job, command, limits)
        report = runner.read(job, ran)
    complaints = _complaints(ran)
    is_excused = _fails_as_before(job, report, complaints, baseline) and not ran.stopped
    if not is_excused:
        _account_for_exit(job, report, ran)
    if baseline and _ran_nothing(job, report, baseline):
        report.add(job.check.command, "error", "No test ran to its end, although tests ran before.")
    result = _result(job, ran, ok=not report.failures)
    result.tests, result.itemised = report.tests, report.itemised
    result.reached, result.copies, result.complaints = report.reached, report.copies, list(complaints)
    if is_excused and not job.narrowed:
        result.old_complaint = [*complaints.values()][-1]
    result.failures = {test: message[-MAX_KEPT_MESSAGE:] for test, message in report.failures.items()}
    result.timed_out |= report.timed_out
    silent = limits.silence if limits.silence and "without output" in ran.stopped else 0
    result.hung_seconds = min(report.hung_seconds + silent, ran.seconds)
    result.partial, result.only = job.narrowed, list(job.only) if job.narrowed else []
    result.could_not_run = outside_cause(result, job.folder, ran_before=baseline is not None)
    result.blocked = ran.sandboxed and not result.ok and all(map(blocked_line, result.failures.values()))
    return result


def _complaints(ran: CommandResult) -> dict[str, str]:
    """The last lines that tell of a failure, each under its words without their numbers."""
    lines = [match[0].strip() for match in _COMPLAINT.finditer(ran.output[-20_000:])] if ran.exit_code else []
    # A tool such as make only repeats that its command failed.
    own = [hide(line) for line in lines if not re.match(r"make|npm ", line)]
    return {re.sub(r"[\d.]+", "0", line): line for line in own[-50:]}


def _fails_as_before(
    job: Job, report: Report, complaints: Collection[str], baseline: CheckResult | None
) -> bool:
    """Whether the tests pass, and the run fails for a reason that the change did not bring."""
    if not (complaints and report.finished and report.itemised and report.tests) or report.failures:
        return False
    is_floor = all(re.search(r"(?i)coverage|threshold", line) for line in complaints)
    if job.narrowed:  # A floor for the whole suite is out of reach of a few tests.
        return is_floor
    # If it was all that failed before, it may be what the task is about, and stays a failure.
    if baseline is None or job.check.command in baseline.tests:
        return False
    # Many set-ups measure coverage only once the tests pass.
    was_unmeasured = bool(baseline.failing) and not _COVERAGE_REPORT.search(baseline.output)
    return set(complaints) <= set(baseline.complaints) or (is_floor and was_unmeasured)


def _account_for_exit(job: Job, report: Report, ran: CommandResult) -> None:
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


def _ran_nothing(job: Job, report: Report, baseline: CheckResult) -> bool:
    """Some runners take an early exit for a file without tests, or for a skip."""
    ran = baseline.passed + (baseline.failing if baseline.itemised else [])
    asked = [test for test in ran if not job.narrowed or not report.tests or test in report.tests]
    return bool(asked) and set(report.tests.values()) <= {"skipped"}


def _run_linter(job: Job, limits: Limits, ran_before: bool) -> CheckResult:
    ran = _execute(job, lint_command(job), replace(limits, silence=None))
    result = _result(job, ran, ok=ran.exit_code == 0)
    result.problems = read_problems(job, ran)
    if not result.ok and not result.problems:
        message = ran.stopped or job.locator.explain_output(ran.output) or f"exit code {ran.exit_code}"
        if ran_before and not ran.stopped:
            result.problems = [Problem(path="", line=0, message=message)]
        else:
            result.could_not_run = " ".join(message.split())[:300]
        result.blocked = ran.sandboxed and blocked_line(message) is not None
    return result


def _result(job: Job, ran: CommandResult, *, ok: bool) -> CheckResult:
    return CheckResult(
        check=job.check,
        ok=ok,
        output=ran.output[-MAX_KEPT_OUTPUT:],
        exit_code=ran.exit_code,
        seconds=ran.seconds,
        peak_memory=ran.peak_memory,
        timed_out=ran.timed_out,
    )
