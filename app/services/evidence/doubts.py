"""Why a change that breaks nothing may still be unproved, and what its checks left out."""

from ...core.tokens import listed
from ...project.ignore import is_test_path
from ...project.syntax import same_code
from ...project.workspace import EVERYTHING, FileChange
from .copies import copies_in
from .facts import Facts, other_copy, problems_in_witness, vanished_tests, wanted_failures


def why_not_run(facts: Facts) -> str:
    if facts.overwritten:
        return f"someone has since edited the same lines of {listed(facts.overwritten)}"
    if copy := other_copy(facts):
        return copy
    reached = {each.result.reached for each in facts.checked if each.comparison.passing}
    # A linter whose findings are gone has read the change.
    return "no passing test ran the changed code" if reached == {False} and not facts.static_targets else ""


def why_unproved(facts: Facts, passing: set[str], *, green: bool, shown: bool) -> str:
    for result in (each.result for each in facts.checked):
        is_wanted = result.check.label() in facts.static_targets
        if (result.could_not_run and result.check.kind == "test") or (is_wanted and not result.ok):
            return f"{result.check.label()} says: {result.summary()}"
    if wanted := wanted_failures(facts):
        return f"{listed(wanted)} fails, as you asked, so it vouches for nothing"
    if facts.has_dropped_witness and not shown:
        return "the test that was written for the task was dropped, so nothing shows that the task is done"
    if facts.must_reproduce and not shown:
        return "the fault could not be reproduced, so nothing shows that it is gone"
    if not passing:
        return "no test vouches for the change"
    if EVERYTHING in facts.untracked:
        return "the folder has too many files to see what a command changed"
    if unseen := [path for path in facts.untracked if is_test_path(path)]:
        return f"{listed(unseen)} changed during a command, and nothing shows how"
    for each in facts.checked:
        if each.leaning:
            tests, files = listed(each.leaning), listed(each.support)
            return f"{tests} passes only with the edit to {files}, which is part of the tests"
    for change in () if green else facts.changes:
        for copy in copies_in(change.path, change.before or "", change.after or "", facts.changes):
            return f"{change.path} tests its own copy of {copy.definition.name}, and not that in {copy.home}"
    sources = [change for change in facts.changes if not is_test_path(change.path)] or facts.changes
    if not shown and all(map(_keeps_code, sources)):
        return "only comments or layout differ, so the tests say nothing about the task"
    if (
        facts.tests_in_plan
        and not shown
        and {each.path for each in facts.changes}.isdisjoint(facts.tests_in_plan)
    ):
        return f"{listed(facts.tests_in_plan)} still expects the old behaviour, or does not test it"
    if facts.targets and not green:
        return "the tests that failed do not pass reliably"
    if gone := vanished_tests(facts):
        return f"these tests no longer run: {listed(gone)}"
    still = [
        test for each in facts.checked for test in each.comparison.still_failing if test in facts.related
    ]
    return f"related tests still fail: {listed(still)}" if still else ""


def _keeps_code(change: FileChange) -> bool:
    return (
        change.before is not None
        and change.after is not None
        and same_code(change.path, change.before, change.after)
    )


def left_out(facts: Facts) -> list[str]:
    gaps = [f"what a command changed in {listed(facts.untracked)}"] if facts.untracked else []
    gaps += [f"left in the new test: {problem}" for problem in problems_in_witness(facts)]
    for each in facts.checked:
        gaps += [f"{path}, since the tests import {copy}" for path, copy in each.result.copies.items()]
        if each.result.old_complaint:
            gaps.append(f"not blamed on the change: {each.result.old_complaint}")
        if each.result.partial:
            gaps.append(f"the rest of {each.result.check.label()}")
        if old := each.comparison.still_failing:
            gaps.append(f"failing before too: {listed(old)}")
        if flaky := each.comparison.flaky:
            gaps.append(f"flaky, so not counted: {listed(flaky)}")
    return gaps
