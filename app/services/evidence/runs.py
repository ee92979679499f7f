"""Runs a check before and after a change, sparing the user a slow suite where it can."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ...core.scope import notify
from ...core.settings import Settings
from ...project.checks import (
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
from .edited_tests import in_changed_files, is_new, new_or_edited
from .old_code import changes_code, changes_tests, on_old_code_with_new_tests
from .support import support_files

_MANIFEST = re.compile(
    r"(^|/)(package\.json|pyproject\.toml|Pipfile|setup\.(py|cfg)|requirements[^/]*\.(txt|in)"
    r"|[^/]*[.-]lock(\.json|\.yaml|b)?)$"
)


class Checked(BaseModel):
    """One check, after the change."""

    result: CheckResult
    comparison: Comparison
    before: CheckResult | None = None
    """The run on the old code, if it had to be made after the work."""
    added: list[str] = []
    """Tests that were not there before."""
    lost_failures: list[str] = []
    """Tests that failed before, and no longer run."""
    unexplained: list[str] = []
    """Tests that fail now, and of which nobody knows whether they passed before."""
    proving: list[str] = []
    """New and changed tests that pass now, and fail or cannot be loaded beside the old code."""
    pass_only_with_edited_tests: list[str] = []
    """Fixed tests that still fail with the test files as they were."""
    fail_with_original_fixtures: list[str] = []
    """Tests that fail with the fixtures and helpers in `support` as they were."""
    support: list[str] | None = None
    """None until it is needed, since finding them reads the project's sources."""
    is_comparison_spoilt: bool = False
    """The user's save kept new code or tests in a run on the old ones, which may have hidden something."""


def first_run(
    root: Path, settings: Settings, check: Check, paths: Sequence[str], **options: Any
) -> CheckResult:
    """All of a check, or only the tests related to `paths` if the whole suite is slow.

    `options` are those of `run_check`.
    """
    slow, known = settings.slow_suite_seconds, last_duration(root, check)
    may_be_slow = check.kind == "test" and (known is None or known > slow)
    related = related_tests(root, paths) if may_be_slow and paths else []
    if not related:
        return run_check(check, root, settings, **options)
    if known is None:
        # The only way to learn that a suite is slow is to start it.
        result = run_check(check, root, settings, most_seconds=slow * 1.2, **options)
        if not result.timed_out or result.seconds - result.hung_seconds < slow:
            return result
    notify(f"All of {check.label()} takes over {slow:g} s, so the related tests run first.", once=True)
    return run_check(check, root, settings, only=related, **options)


def check_after(
    workspace: Workspace, settings: Settings, check: Check, before: CheckResult | None, *, whole: bool
) -> Checked:
    """With no `before`, the old code is checked now if need be. `whole` runs every test of a slow suite."""
    changes = workspace.changes()
    runs = _Runs(workspace, settings, check, changes)
    after = runs.first_on_new_code(before, whole=whole)
    baseline = before if before and before.only in ([], after.only) else None
    if baseline and baseline.blocked_note and baseline.servers != after.servers:
        before = baseline = None  # The baseline may have failed for lack of a server that is up now.
    checked = Checked(result=after, comparison=Comparison())
    is_provable = (
        check.kind == "test" and any(map(changes_tests, changes)) and any(map(changes_code, changes))
    )
    if is_provable and not baseline and after.ok:
        checked.support = support_files(workspace.root, changes, after.tests)
    # The new tests' run beside the old code can stand in for a baseline, unless a fixture may have been bent.
    has_stand_in = checked.support == []
    if not baseline and after.ok and (before or has_stand_in or check.kind != "test"):
        checked.comparison = compare(before or CheckResult(check=check, ok=True), after)
    elif not (baseline and after.could_not_run):
        _compare_with_old_code(runs, checked, baseline)
    if is_provable and checked.comparison.passing and not checked.comparison.broken:
        _try_new_tests_on_old_code(runs, checked, is_compared=bool(before or checked.before))
    return checked


@dataclass(frozen=True)
class _Runs:
    """The runs of one check that one verdict takes."""

    workspace: Workspace
    settings: Settings
    check: Check
    changes: Sequence[FileChange]

    def first_on_new_code(self, before: CheckResult | None, *, whole: bool) -> CheckResult:
        root, paths = self.workspace.root, [] if whole else [change.path for change in self.changes]
        if before is None:
            return first_run(root, self.settings, self.check, paths, changed=self.changes)
        only = []
        if paths and (
            before.partial or before.seconds - before.hung_seconds > self.settings.slow_suite_seconds
        ):
            only = list(dict.fromkeys([*before.only, *related_tests(root, paths)]))
        baseline = before if before.only in ([], only) else None
        after = self.on_new_code(only, baseline=baseline)
        if baseline and may_need_longer(baseline, after):
            return self.on_new_code(only, baseline=baseline, is_patient=True)
        return after

    def on_new_code(self, only: list[str], **options: Any) -> CheckResult:
        return self.run(only, changed=self.changes, **options)

    def on_old_code(self, only: list[str]) -> tuple[CheckResult, bool]:
        """The result, and whether the code was surely as before. Installed packages are never put back."""
        has_manifest = any(_MANIFEST.search(change.path) for change in self.changes)
        may_have_installed = has_manifest and self.workspace.has_run_commands()
        with self.workspace.old_code() as is_whole:
            return self.run(only), is_whole and not may_have_installed

    def run(self, only: list[str], **options: Any) -> CheckResult:
        return run_check(self.check, self.workspace.root, self.settings, only=only, **options)


def _compare_with_old_code(runs: _Runs, checked: Checked, baseline: CheckResult | None) -> None:
    only, is_late, is_faithful = checked.result.only, baseline is None, True
    if baseline is None:
        baseline, is_faithful = runs.on_old_code(only)
        checked.before = baseline if is_faithful else None
        # Whether a run that fails as a whole is to blame depends on what it complained of before.
        is_unclear = checked.result.failing == [runs.check.command] and bool(checked.result.passed)
        if is_unclear or (checked.result.could_not_run and not baseline.could_not_run):
            checked.result = runs.on_new_code(only, baseline=baseline, is_patient=True)
    after, before = checked.result, with_ids_of(checked.result, baseline)
    comparison = checked.comparison = confirm(before, after, runs.workspace.root, runs.settings)
    checked.added = [test for test in after.tests if test not in before.tests]
    checked.lost_failures = [test for test in comparison.vanished if test in before.failures]
    # A test that the run wrote cannot have failed before, even if its file did not load.
    homes = in_changed_files(set(comparison.still_failing) - set(before.tests), runs.changes)
    _move(
        [test for test, change in homes.items() if is_new(test, change)],
        comparison.still_failing,
        comparison.broken,
    )
    checked.unexplained = [
        test for test in comparison.still_failing if not (is_faithful and test in before.tests)
    ]
    # A command may have changed what no comparison can put back.
    is_worth_repeating = before.servers != after.servers or not runs.workspace.has_run_commands()
    if not is_late and set(comparison.broken) & set(before.passed) and is_worth_repeating:
        # The date, a service or an earlier run's leftovers may have changed since the baseline.
        again, is_faithful = runs.on_old_code(only)
        failing_anyway = set(with_ids_of(after, again).failing) & set(before.passed) if is_faithful else set()
        _move(failing_anyway, comparison.broken, comparison.still_failing)


def _move(tests: Collection[str], source: list[str], target: list[str]) -> None:
    target += [test for test in source if test in tests]
    source[:] = [test for test in source if test not in tests]


def _try_new_tests_on_old_code(runs: _Runs, checked: Checked, *, is_compared: bool) -> None:
    """Finds the tests that show the change. Where there was no baseline, this run stands in for it."""
    after, passing, changes = checked.result, checked.comparison.passing, runs.changes
    of_tests = list(filter(changes_tests, changes))
    homes = in_changed_files(passing, of_tests)
    # A changed fixture or snapshot may serve any test.
    is_shared = any(change.after is not None and change not in homes.values() for change in of_tests)
    is_whole = is_shared or not is_compared
    if not (homes or is_whole):
        return
    files = list(dict.fromkeys(change.path for change in homes.values()))
    with on_old_code_with_new_tests(runs.workspace, changes) as is_all_old:
        old = with_ids_of(after, runs.run(after.only if is_whole else files, baseline=after))
    # Without a baseline, a test that the change silences would go unseen too.
    has_proof = bool(checked.comparison.fixed) or not set(passing).isdisjoint(old.failing)
    checked.is_comparison_spoilt = not is_all_old and not (is_compared and has_proof)
    failing, loaded = set(old.failing), set(map(function_of, old.tests))
    if not is_compared:
        checked.added = [test for test, change in homes.items() if is_new(test, change)]
        checked.comparison.vanished = [test for test in compare(old, after).vanished if "::" in test]
        checked.lost_failures = [test for test in checked.comparison.vanished if test in failing]
    if old.could_not_run and not _lacks_a_name_of(changes, old):
        return
    unloaded = {test: change for test, change in homes.items() if failing and function_of(test) not in loaded}
    shown = [test for test in passing if test in failing and (is_whole or test in homes)]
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
        with workspace.old_code(keep) as is_whole:
            again = run_check(result.check, workspace.root, settings, only=only, baseline=result)
        checked.is_comparison_spoilt |= not is_whole
        return [test for test in tests if test in again.failing]

    # A file that did not even load may rightly have been mended itself.
    fixed = [test for test in comparison.fixed if "::" in test or not result.itemised]
    checked.pass_only_with_edited_tests = failing_without(
        [each.path for each in changes if is_test_path(each.path)], fixed, fixed
    )
    if comparison.passing and not comparison.broken:
        if checked.support is None:
            checked.support = support_files(workspace.root, changes, result.tests)
        checked.support = [path for path in checked.support if path not in may_change]
        older = [test for test in comparison.passing if test not in checked.added]
        checked.fail_with_original_fixtures = failing_without(checked.support, older, result.only)
