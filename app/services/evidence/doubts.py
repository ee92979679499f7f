"""Why a change that breaks nothing may still be unproved, and what its checks left out."""

from ...core.tokens import listed
from ...project.ignore import is_test_path
from ...project.syntax import same_code
from ...project.workspace import EVERYTHING, FileChange
from .copies import copies_in
from .facts import (
    Facts,
    commands_not_run,
    failed_command,
    may_vanish,
    other_copy,
    vanished_tests,
    wanted_failures,
    weakened_tests,
)
from .targets import failing_in_changed_code
from .vouching import missed_lines


def why_not_run(facts: Facts) -> str:
    if facts.overwritten:
        return f"someone has since edited the same lines of {listed(facts.overwritten)}"
    return other_copy(facts)


def why_unproved(facts: Facts, passing: set[str], *, green: bool, shown: bool) -> str:
    """`green` says that the task's own tests pass now, and `shown` that some test shows the change."""
    for result in (each.result for each in facts.checked):
        if result.could_not_run and result.check.kind == "test":
            return f"{result.check.label()} says: {result.summary()}"
    if (failed := failed_command(facts)) and failed["acts"] and failed["command"] in facts.plan.commands:
        return f"`{failed['command']}` did not succeed"
    if wanted := wanted_failures(facts):
        return f"the new test {listed(wanted)} fails, so it vouches for nothing"
    if any(each.is_comparison_spoilt for each in facts.checked):
        return "someone has since edited the same lines, so the old code and tests could not be compared"
    if facts.is_bug and not shown:
        return "no test shows the fault, so nothing shows that it is gone"
    if brought := [path for path in weakened_tests(facts) if path in (facts.from_git or ())]:
        return f"git has brought other expectations in {listed(brought)}"
    if not passing:
        return "no test vouches for the change"
    if EVERYTHING in facts.untracked:
        return "the folder has too many files to see what a command changed"
    if unseen := [path for path in facts.untracked if is_test_path(path)]:
        return f"{listed(unseen)} changed during a command, and nothing shows how"
    for each in facts.checked:
        if each.fail_with_original_fixtures:
            tests, files = listed(each.fail_with_original_fixtures), listed(each.support or [])
            return f"{tests} passes only with the edit to {files}, which is part of the tests"
    for change in () if green else facts.changes:
        for copy in copies_in(change.path, change.before or "", change.after or "", facts.changes):
            return f"{change.path} tests its own copy of {copy.definition.name}, and not that in {copy.home}"
    sources = [change for change in facts.changes if not is_test_path(change.path)] or facts.changes
    if not shown and all(map(_keeps_code, sources)):
        return "only comments or layout differ, so the tests say nothing about the task"
    to_update = facts.plan.tests_to_update
    if to_update and not shown and {each.path for each in facts.changes}.isdisjoint(to_update):
        return f"{listed(to_update)} still expects the old behaviour, or does not test it"
    if facts.targets and not green:
        return "the tests that failed do not pass reliably"
    if gone := [test for test in vanished_tests(facts) if not may_vanish(facts, test)]:
        return f"these tests no longer run: {listed(gone)}"
    still = failing_in_changed_code(facts.changes, facts.checked) if not green else []
    return f"related tests still fail: {listed(still)}" if still else ""


def _keeps_code(change: FileChange) -> bool:
    return change.before is not None and change.after is not None and same_code(change.path, *change.parts)


def left_out(facts: Facts) -> list[str]:
    gaps = [f"what a command changed in {listed(facts.untracked)}"] if facts.untracked else []
    changed = {change.path for change in facts.changes}
    if untouched := [path for path in facts.plan.files_to_change if path not in changed]:
        gaps.append(f"planned, and not changed: {listed(untouched, 10)}")
    if not_run := [f"`{command}`" for command in commands_not_run(facts)]:
        gaps.append(f"planned, and not run as written: {listed(not_run)}")
    for each in facts.checked:
        gaps += [f"{path}, since the tests import {copy}" for path, copy in each.result.copies.items()]
        if each.result.old_complaint:
            gaps.append(f"not blamed on the change: {each.result.old_complaint}")
        if each.result.partial:
            gaps.append(f"the rest of {each.result.check.label()}")
        if old := [test for test in each.comparison.still_failing if test not in each.unexplained]:
            gaps.append(f"failing before too: {listed(old)}")
        if flaky := each.comparison.flaky:
            gaps.append(f"flaky, so not counted: {listed(flaky)}")
    return gaps + missed_lines(facts)
