"""Runs a check before and after a change, sparing the user a slow suite where it can."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel

from ...core.scope import emit, notify
from ...core.settings import Settings
from ...project.checks import confirm, last_duration, related_tests, run_check
from ...project.ignore import is_test_path
from ...project.workspace import Workspace
from ...schemas.checks import Check, CheckResult, Comparison
from ...schemas.events import CheckRun


class Checked(BaseModel):
    """One check, after the change."""

    result: CheckResult
    comparison: Comparison
    added: list[str] = []
    """Tests that were not there before."""
    reproducing: list[str] = []
    """New tests that pass now and fail on the old code."""
    propped: list[str] = []
    """Fixed tests that still fail with the test files as they were."""


def report(result: CheckResult, stage: str, repeat_seconds: float = 0) -> str:
    """Tell the user how a check went. Returns its line for the receipt."""
    summary = result.summary() + (" (related tests only)" if result.partial else "")
    emit(
        CheckRun(
            command=result.check.label(),
            stage=stage,
            ok=result.ok,
            summary=summary,
            seconds=round(result.seconds + repeat_seconds, 2),
        )
    )
    return f"{result.check.label()}: {summary}"


def first_run(root: Path, settings: Settings, check: Check, paths: Sequence[str]) -> CheckResult:
    """All of a check, or only the tests related to `paths` if the whole suite is slow."""
    slow, known = settings.slow_suite_seconds, last_duration(root, check)
    may_be_slow = check.kind == "test" and (known is None or known > slow)
    related = related_tests(root, paths) if may_be_slow and paths else []
    if not related:
        return run_check(check, root, settings)
    if known is None:
        # The only way to learn that a suite is slow is to start it.
        result = run_check(check, root, settings.model_copy(update={"check_timeout": slow * 1.2}))
        if not result.timed_out or result.seconds - result.hung_seconds < slow:
            return result
    notify(f"All of {check.label()} takes over {slow:g} s, so the related tests run first.", once=True)
    return run_check(check, root, settings, only=related)


def check_after(
    workspace: Workspace,
    settings: Settings,
    check: Check,
    before: CheckResult | None,
    changed: Sequence[str],
    *,
    whole: bool,
    prove: bool,
) -> Checked:
    """`whole` runs every test of a slow suite. `prove` looks for a new test that reproduces the fault."""
    root = workspace.root
    narrow = before is not None and before.partial and not whole
    only = list(dict.fromkeys([*before.only, *related_tests(root, changed)])) if before and narrow else []
    comparable = before is not None and before.only == only
    after = run_check(check, root, settings, only=only, baseline=before if comparable else None)
    if not comparable and not after.ok and not after.could_not_run:
        # Nobody knows yet whether these failed before, and old failures are not the change's fault.
        with _on_old_code(workspace):
            old = run_check(check, root, settings, only=only)
        before = None if old.could_not_run else old
    before = before or CheckResult(check=check, ok=True)
    checked = Checked(result=after, comparison=confirm(before, after, root, settings))
    checked.added = [test for test in after.tests if test not in before.tests] if comparable else []
    added = [test for test in checked.comparison.passing if test not in before.tests]
    if prove and added and (tests := [path for path in changed if is_test_path(path)]):
        with _on_old_code(workspace, keep=tests):
            failing = run_check(check, root, settings, only=added, baseline=after).failing
        checked.reproducing = [test for test in added if test in failing]
    return checked


def propped_up(
    workspace: Workspace,
    settings: Settings,
    checked: Checked,
    changed: Sequence[str],
    edited_tests: Sequence[str],
) -> list[str]:
    """A diff does not show every way to bend a test, such as importing a fake. The old test does."""
    # A file that did not even load may rightly have been mended itself.
    fixed = [test for test in checked.comparison.fixed if "::" in test]
    if not fixed or not edited_tests:
        return []
    with _on_old_code(workspace, keep=[path for path in changed if path not in edited_tests]):
        again = run_check(checked.result.check, workspace.root, settings, only=fixed, baseline=checked.result)
    return [test for test in fixed if test in again.failing]


@contextmanager
def _on_old_code(workspace: Workspace, keep: Sequence[str] = ()) -> Iterator[None]:
    position = workspace.position()
    try:
        workspace.rewind(0, keep)
        yield
    finally:
        workspace.rewind(position)
