"""Runs a check before and after a change, sparing the user a slow suite where it can."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ...core.scope import emit, notify
from ...core.settings import Settings
from ...project.checks import (
    can_be_watched,
    changed_code,
    compare,
    confirm,
    function_of,
    last_duration,
    may_need_longer,
    related_tests,
    run_check,
    with_ids_of,
)
from ...project.checks.related import module_name
from ...project.ignore import is_test_path
from ...project.workspace import FileChange, Workspace
from ...schemas.checks import Check, CheckResult, Comparison
from ...schemas.events import CheckRun
from .edited_tests import in_changed_files, is_new, new_or_edited
from .old_code import changes_code, changes_tests, on_old_code, on_old_code_with_new_tests
from .support import support_files


class Checked(BaseModel):
    """One check, after the change."""

    result: CheckResult
    comparison: Comparison
    before: CheckResult | None = None
    """The latest result on the old code, if one was needed."""
    added: list[str] = []
    """Tests that were not there before."""
    proving: list[str] = []
    """New and changed tests that pass now, and fail or cannot be loaded beside the old code."""
    pass_only_with_edited_tests: list[str] = []
    """Fixed tests that still fail with the test files as they were."""
    fail_with_original_fixtures: list[str] = []
    """Tests that fail with the fixtures and helpers in `support` as they were."""
    support: list[str] = []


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
    """With no `before`, the old code is checked now if need be. `whole` runs every test of a slow suite."""
    root, changes = workspace.root, workspace.changes()
    only = []
    if before and before.partial and not whole:
        only = list(dict.fromkeys([*before.only, *related_tests(root, [each.path for each in changes])]))
    baseline = before if before and before.only == only else None
    runs = _Runs(workspace, settings, check, only)
    after = runs.on_new_code(baseline)
    if baseline and may_need_longer(baseline, after):
        after = runs.on_new_code(baseline, is_patient=True)
    checked = Checked(result=after, comparison=Comparison(), before=baseline)
    is_provable = (
        check.kind == "test" and any(map(changes_tests, changes)) and any(map(changes_code, changes))
    )
    if not baseline and after.ok and (before or is_provable or check.kind != "test"):
        checked.before = before
        checked.comparison = compare(before or CheckResult(check=check, ok=True), after)
    elif not after.could_not_run:
        _compare_with_old_code(runs, checked)
    if is_provable and checked.comparison.passing and not checked.comparison.broken:
        _try_new_tests_on_old_code(runs, checked, changes)
    checked.comparison.repeat_seconds += runs.seconds - checked.result.seconds
    return checked


@dataclass
class _Runs:
    """The runs of one check that one verdict takes."""

    workspace: Workspace
    settings: Settings
    check: Check
    only: list[str]
    seconds: float = 0

    def on_new_code(self, baseline: CheckResult | None, *, is_patient: bool = False) -> CheckResult:
        changes = self.workspace.changes()
        result = self.run(self.only, baseline=baseline, changed=changed_code(changes), is_patient=is_patient)
        if result.reached is False and not can_be_watched(changes):
            result.reached = None
        return result

    def on_old_code(self) -> CheckResult:
        with on_old_code(self.workspace):
            return self.run(self.only)

    def run(self, only: list[str], **options: Any) -> CheckResult:
        result = run_check(self.check, self.workspace.root, self.settings, only=only, **options)
        self.seconds += result.seconds
        return result


def _compare_with_old_code(runs: _Runs, checked: Checked) -> None:
    is_stale = checked.before is not None
    if checked.before is None:
        checked.before = runs.on_old_code()
        if checked.result.failing == [runs.check.command] and not checked.before.could_not_run:
            # A run that fails as a whole is judged by what it complained of before.
            checked.result = runs.on_new_code(checked.before, is_patient=True)
    after, before = checked.result, with_ids_of(checked.result, checked.before)
    comparison = checked.comparison = confirm(before, after, runs.workspace.root, runs.settings)
    checked.added = [test for test in after.tests if test not in before.tests]
    if is_stale and set(comparison.broken) & set(before.passed):
        # The date, a service or an earlier run's leftovers may have changed since the baseline.
        checked.before = runs.on_old_code()
        failing_anyway = set(with_ids_of(after, checked.before).failing) & set(before.passed)
        comparison.still_failing += [test for test in comparison.broken if test in failing_anyway]
        comparison.broken = [test for test in comparison.broken if test not in failing_anyway]


def _try_new_tests_on_old_code(runs: _Runs, checked: Checked, changes: Sequence[FileChange]) -> None:
    """Finds the tests that show the change. Where there is no baseline, this run stands in for it."""
    after, passing = checked.result, checked.comparison.passing
    of_tests = list(filter(changes_tests, changes))
    homes = in_changed_files(passing, of_tests)
    # A changed fixture or snapshot may serve any test.
    is_shared = any(change.after is not None and change not in homes.values() for change in of_tests)
    files = list(dict.fromkeys(change.path for change in homes.values()))
    if checked.before and not (files or is_shared):
        return
    with on_old_code_with_new_tests(runs.workspace, changes):
        old = runs.run(files if checked.before and not is_shared else runs.only, baseline=after)
    old = with_ids_of(after, old)
    if not checked.before:
        checked.added = [test for test, change in homes.items() if is_new(test, change)]
        checked.comparison.vanished = [
            test for test in compare(old, after).vanished if test not in old.failing
        ]
    if old.could_not_run and not _lacks_a_name_of(changes, old):
        return
    failing, loaded = set(old.failing), set(map(function_of, old.tests))
    unloaded = {test: change for test, change in homes.items() if failing and function_of(test) not in loaded}
    is_any = is_shared or not checked.before
    shown = [test for test in passing if test in failing and (is_any or test in homes)]
    checked.proving = list(dict.fromkeys([*shown, *new_or_edited(unloaded)]))


def _lacks_a_name_of(changes: Sequence[FileChange], old: CheckResult) -> bool:
    """Whether what seems to be a missing dependency is a module that the change adds."""
    added = (module_name(change.path) for change in changes if change.before is None and changes_code(change))
    return any(name in old.could_not_run for name in added)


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
        with on_old_code(workspace, keep):
            again = run_check(result.check, workspace.root, settings, only=only, baseline=result)
        comparison.repeat_seconds += again.seconds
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
