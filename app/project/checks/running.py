"""Running one check, and making a result of what it left."""

import math
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...core.errors import StorageError, ToolError
from ...core.scope import current_scope
from ...core.secrets import hide
from ...core.settings import Settings
from ...schemas.checks import Check, CheckResult, Problem
from ..known_secrets import learn_secrets
from ..shell import CommandResult, blocked_by_sandbox
from ..shell.environment import bytecode_folder, prepare_cache, private_cache, withheld_variables
from ..shell.network import Access, server_ports
from ..shell.parsing import require_runnable, simple_words
from ..shell.tracing import watch_for
from ..workspace import FileChange, Workspace
from .causes import blocked_line, outside_cause
from .coverage import measure
from .durations import record_duration
from .exits import account_for_exit, complaints_in, fails_as_before, ran_nothing
from .limits import Limits, first_run_limits, limits_after
from .linters import lint_command, read_problems
from .runners import runner_for
from .runners.job import CannotRun, Job
from .runners.scripts import run_steps

MAX_READ_BYTES = 64_000_000
MAX_KEPT_OUTPUT = 4_000
MAX_KEPT_MESSAGE = 2_000


def run_check(
    check: Check,
    root: Path,
    settings: Settings,
    *,
    only: Iterable[str] = (),
    baseline: CheckResult | None = None,
    is_patient: bool = False,
    changed: Sequence[FileChange] = (),
    most_seconds: float = math.inf,
) -> CheckResult:
    """`only` names test files or ids; a runner that cannot pick them runs all.

    `baseline` sets the caps, unless `is_patient`. With `changed`, the result says what ran of those changes.
    """
    chosen = list(only)
    limits = limits_after(baseline if check.kind == "test" and not is_patient else None, chosen, settings)
    limits = replace(limits, seconds=min(limits.seconds, most_seconds))
    ran_before = baseline is not None and not baseline.could_not_run
    try:
        with job_for(check, root, settings, chosen, limits) as job:
            if check.kind == "test":
                result = run_tests(job, baseline if ran_before else None, changed)
            else:
                result = _run_linter(job, ran_before)
    except (CannotRun, ToolError) as error:
        return CheckResult(check=check, ok=False, could_not_run=str(error).rstrip("."))
    _filter_and_cut(result, root)
    if not (result.partial or result.could_not_run or (result.timed_out and ran_before)):
        record_duration(root, check, result.seconds - result.hung_seconds)
    return result


def _filter_and_cut(result: CheckResult, root: Path) -> None:
    """Hides secrets before it cuts the texts, since the filter would not know half of a secret."""
    learn_secrets(root)
    result.failures = {test: _end_of(message, MAX_KEPT_MESSAGE) for test, message in result.failures.items()}
    result.output = _end_of(result.output, MAX_KEPT_OUTPUT)
    result.problems = [each.model_copy(update={"message": hide(each.message)}) for each in result.problems]
    result.could_not_run = hide(result.could_not_run)


def _end_of(text: str, length: int) -> str:
    return hide(text[-2 * length :])[-length:]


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
    scope = current_scope()
    workspace = Workspace(root, scope.run_id)
    access = Access(scope.check_hosts, scope.owner)
    try:
        with (
            workspace.check_step(watch_for(settings, sandbox=check.sandbox)) as tracer,
            tempfile.TemporaryDirectory(dir=private_cache(root), ignore_cleanup_errors=True) as name,
        ):
            try:
                yield Job(check, root, settings, Path(name), words, variables, only, limits, tracer, access)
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
        variables=withheld_variables() | job.variables,
        timeout=limits.seconds,
        max_output=MAX_READ_BYTES,
        max_memory=limits.memory,
        max_silence=limits.silence,
    )


def run_tests(job: Job, baseline: CheckResult | None, changed: Sequence[FileChange] = ()) -> CheckResult:
    generous = replace(first_run_limits(job.settings), silence=None)
    stage, limits = job.stage, job.limits
    run_step = partial(_execute, job, limits=generous)
    # The build comes first, since the runner's patterns may name the files that it writes.
    ran = run_steps(job, stage.before, run_step) if stage else None
    runner = runner_for(job)
    limits = replace(
        limits,
        seconds=limits.seconds + runner.build_seconds,
        silence=limits.silence and limits.silence + runner.build_seconds if runner.talks else None,
        memory=generous.memory if runner.build_seconds else limits.memory,
    )
    with _leaving_no_litter(job.folder, runner.litter):
        read_coverage = measure(job, runner, changed)
        command = runner.prepare(job)
        if ran is None and runner.build:
            ran = run_step(runner.build(job))
        if ran is None or ran.exit_code == 0:
            ran = _execute(job, command, limits)
        report = runner.read(job, ran)
        if stage and ran.exit_code == 0:
            ran = run_steps(job, stage.after, run_step) or ran
    complaints = complaints_in(ran)
    is_excused = fails_as_before(job, report, complaints, baseline) and not ran.stopped
    if not is_excused:
        account_for_exit(job, report, ran)
    if baseline and ran_nothing(job, report, baseline):
        report.add(job.check.command, "error", "No test ran to its end, although tests ran before.")
    result = _result(job, ran, ok=not report.failures)
    result.tests, result.itemised = report.tests, report.itemised
    result.copies, result.complaints = report.copies, list(complaints)
    result.coverage = read_coverage(report) if report.finished else {}
    if is_excused and not job.narrowed:
        result.old_complaint = [*complaints.values()][-1]
    result.failures = report.failures
    result.timed_out |= report.timed_out
    silent = limits.silence if limits.silence and "without output" in ran.stopped else 0
    result.hung_seconds = min(report.hung_seconds + silent, ran.seconds)
    result.partial, result.only = job.narrowed, list(job.only) if job.narrowed else []
    result.could_not_run = outside_cause(result, job.folder, ran_before=baseline is not None)
    result.blocked = ran.sandboxed and not result.ok and all(map(blocked_line, result.failures.values()))
    result.servers = server_ports(current_scope().owner)
    _explain_blocks(result, ran)
    return result


def _explain_blocks(result: CheckResult, ran: CommandResult) -> None:
    """A blocked remote host counts only if a failure reads like a network error. Tools send telemetry too."""
    if result.ok:
        return
    is_network_error = any(map(blocked_by_sandbox, result.failures.values()))
    blocked = ran.blocked if is_network_error else ran.blocked.only_local_needs()
    result.needs, result.blocked_note = list(blocked.needs), blocked.note(has_failed=True)


def _run_linter(job: Job, ran_before: bool) -> CheckResult:
    ran = _execute(job, lint_command(job), replace(job.limits, silence=None))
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
        output=ran.output[-2 * MAX_KEPT_OUTPUT :],
        exit_code=ran.exit_code,
        seconds=ran.seconds,
        peak_memory=ran.peak_memory,
        timed_out=ran.timed_out,
    )
