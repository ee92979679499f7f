"""Runs a check before and after a change, sparing the user a slow suite where it can."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from ...core.scope import emit, notify
from ...core.settings import Settings
from ...project.checks import (
    confirm,
    last_duration,
    may_need_longer,
    related_tests,
    run_check,
)
from ...project.ignore import is_test_path
from ...project.workspace import Workspace
from ...schemas.checks import Check, CheckResult, Comparison
from ...schemas.events import CheckRun
from .support import support_files


class Checked(BaseModel):
    """One check, after the change."""

    result: CheckResult
    comparison: Comparison
    added: list[str] = []
    """Tests that were not there before."""
    proving: list[str] = []
    """New and changed tests that pass now, and fail or cannot be loaded beside the old code."""
    pass_only_with_edited_tests: list[str] = []
    """Fixed tests that still fail with the test files as they were."""
    fail_with_original_fixtures: list[str] = []
    """Tests that fail with the fixtures and helpers in `support` as they were."""
    support: list[str] = []


def function_of(test: str) -> str:
    """A test's id without the values of its case."""
    path, separator, name = test.partition("::")
    return path + separator + name.partition("[")[0]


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
    workspace: Workspace, settings: Settings, check: Check, before: CheckResult | None, *, whole: bool
) -> Checked:
    """`whole` runs every test of a slow suite."""
    root, changes = workspace.root, workspace.changes()
    only = []
    if before and before.partial and not whole:
        only = list(dict.fromkeys([*before.only, *related_tests(root, [each.path for each in changes])]))
    baseline = before if before and before.only == only else None
    run = partial(run_check, check, root, settings, only=only)
    after = run(baseline=baseline, changed=changes)
    if baseline and may_need_longer(baseline, after):
        after = run(baseline=baseline, changed=changes, is_patient=True)
    if not baseline and not after.ok and not after.could_not_run:
        # Nobody knows yet whether these failed before, and old failures are not the change's fault.
        with _on_old_code(workspace):
            old = run()
        before = None if old.could_not_run else old
        if before and after.failing == [check.command]:
            after = run(baseline=before, changed=changes, is_patient=True)
    before = before or CheckResult(check=check, ok=True)
    checked = Checked(result=after, comparison=confirm(before, after, root, settings))
    checked.added = [test for test in after.tests if test not in before.tests] if baseline else []
    _try_on_old_code(workspace, settings, checked, before)
    return checked


def _try_on_old_code(workspace: Workspace, settings: Settings, checked: Checked, before: CheckResult) -> None:
    """Finds the new and changed tests that show the change."""
    changed = [change.path for change in workspace.changes()]
    files = [path for path in changed if is_test_path(path)]
    added = [test for test in checked.comparison.passing if test not in before.tests]
    edited = [test for test in checked.comparison.passing if test.partition("::")[0] in files]
    if not (files and (added or edited)) or files == changed or checked.comparison.broken:
        return
    only = list(dict.fromkeys(test.partition("::")[0] for test in (*added, *edited)))
    with _on_old_code(workspace, keep=files):
        old = run_check(checked.result.check, workspace.root, settings, only=only, baseline=checked.result)
    loaded, has_failed = set(map(function_of, old.tests)), old.failing and not old.could_not_run
    unloaded = [test for test in added if has_failed and function_of(test) not in loaded]
    checked.proving = list(
        dict.fromkeys(test for test in (*added, *edited) if test in (*old.failing, *unloaded))
    )


def try_with_old_tests(
    workspace: Workspace, settings: Settings, checked: Checked, *, may_change: Sequence[str]
) -> None:
    """A diff does not show every way to bend a test, such as importing a fake. The old test does."""
    result, comparison = checked.result, checked.comparison
    changes = [change for change in workspace.changes() if change.path not in may_change]

    def failing_without(paths: Sequence[str], tests: list[str], only: Sequence[str]) -> list[str]:
        if not (paths and tests):
            return []
        keep = [change.path for change in workspace.changes() if change.path not in paths]
        with _on_old_code(workspace, keep):
            again = run_check(result.check, workspace.root, settings, only=only, baseline=result)
        return [test for test in tests if test in again.failing]

    # A file that did not even load may rightly have been mended itself.
    fixed = [test for test in comparison.fixed if "::" in test or not result.itemised]
    checked.pass_only_with_edited_tests = failing_without(
        [each.path for each in changes if is_test_path(each.path)], fixed, fixed
    )
    if comparison.passing and not comparison.broken:
        checked.support = support_files(workspace.root, changes, result.tests)
        older = [test for test in comparison.passing if test not in checked.added]
        checked.fail_with_original_fixtures = failing_without(checked.support, older, result.only)


@contextmanager
def _on_old_code(workspace: Workspace, keep: Sequence[str] = ()) -> Iterator[None]:
    position = workspace.position()
    try:
        workspace.rewind(0, keep)
        yield
    finally:
        workspace.rewind(position)
