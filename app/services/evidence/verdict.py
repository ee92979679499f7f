"""Decides a run's status from the real diff and the real results. No model has a say in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel

from ...core.tokens import listed
from ...project.ignore import is_test_path
from ...project.syntax import same_code, syntax_error
from ...project.workspace import EVERYTHING, FileChange
from ...schemas.task import Status
from .copies import copies_in
from .runs import Checked
from .tampering import renamed, weakenings

_FEEDBACK_CHARACTERS = 900


@dataclass(frozen=True)
class Facts:
    changes: Sequence[FileChange]
    checked: Sequence[Checked] = ()
    targets: Sequence[str] = ()
    """Tests that failed before and must pass now."""
    related: Sequence[str] = ()
    """Other old failures that may be about the task. While they stay, nothing vouches for it."""
    static_targets: Mapping[str, int] = field(default_factory=dict)
    """The linters and type checkers that the task is about, with how many problems each found before."""
    must_reproduce: bool = False
    """A fault was reported that no test showed."""
    expects_changes: bool = True
    """False for a plan of commands only, which is never `passed`."""
    is_users_command: bool = False
    """The user wrote or read the commands, so whatever those change is what they asked for."""
    wants_failing_test: bool = False
    commands: Mapping[str, str] = field(default_factory=dict)
    """Each of the plan's commands, with why it failed, or nothing."""
    replaced_commands: Mapping[str, str] = field(default_factory=dict)
    """The plan's commands that failed, each with the one that then succeeded in its place."""
    forbidden: Sequence[str] = ()
    """Protected files that were changed without leave."""
    taken_back: Sequence[str] = ()
    """Changed files that someone else has put back, as `git stash` does."""
    overwritten: Sequence[str] = ()
    """Those in which someone else has changed the same lines since."""
    untracked: Sequence[str] = ()
    """Files that changed during a command, in a way that the journal does not hold."""
    tests_in_plan: Sequence[str] = ()
    """The test files whose expectations the plan says must change."""
    tests_to_update: Sequence[str] = ()
    """Those in which the user allows that."""
    renames: Mapping[str, str] = field(default_factory=dict)


class Verdict(BaseModel):
    status: Status
    summary: str
    feedback: str = ""
    """For a failure: short and specific, for the model."""
    failing: list[str] = []
    """Tests that stand between this change and success."""
    turned_green: bool = False
    proved_by: list[str] = []
    not_checked: list[str] = []


def weigh(facts: Facts) -> Verdict:
    return _fault_in_work(facts) or _fault_in_results(facts) or _success(facts)


def _failed(summary: str, detail: str = "", failing: Sequence[str] = ()) -> Verdict:
    return Verdict(status="failed", summary=summary, feedback=detail or summary, failing=list(failing))


def _weakenings(facts: Facts) -> dict[str, str]:
    return weakenings(
        facts.changes, facts.renames, [test for each in facts.checked for test in each.result.tests]
    )


def _fault_in_work(facts: Facts) -> Verdict | None:
    if facts.taken_back:
        return _failed(
            f"The change to {listed(facts.taken_back)} was taken back outside Mini Cursor, as by git."
        )
    for command, failure in facts.commands.items():
        if failure:
            return _failed(
                f"`{command}` did not succeed.", f"`{command}`:\n{failure[-_FEEDBACK_CHARACTERS:]}"
            )
    if facts.expects_changes and not facts.changes:
        return _failed("No file was changed.", failing=facts.targets)
    if facts.is_users_command:
        return None
    if facts.forbidden:
        return _failed(f"{listed(facts.forbidden)} was changed without permission.")
    for change in facts.changes:
        error = change.after and syntax_error(change.path, change.after)
        if error and not (change.before and syntax_error(change.path, change.before)):
            return _failed(f"{change.path} no longer parses: {error}")
    for path, reason in _weakenings(facts).items():
        if path not in facts.tests_to_update:
            return _failed(f"A test was weakened: {reason}.")
    return None


def _fault_in_results(facts: Facts) -> Verdict | None:
    remaining = _remaining(facts)
    broken = [test for each in facts.checked for test in each.comparison.broken]
    broken = [test for test in broken if test not in _wanted_failures(facts)]
    if failing := list(dict.fromkeys([*broken, *remaining])):
        texts = (each.result.failure_text(_FEEDBACK_CHARACTERS, failing) for each in facts.checked)
        summary = f"The change breaks {listed(broken)}." if broken else f"Still failing: {listed(remaining)}."
        if copy := _other_copy(facts):
            summary += f" Note that {copy}."
        return _failed(summary, "\n".join(filter(None, texts)), failing)
    if propped := [test for each in facts.checked for test in each.propped]:
        return _failed(f"A test was weakened: {listed(propped)} passes only because test files were edited.")
    if gone := [test for test in _vanished(facts) if test.partition("::")[0] not in facts.tests_to_update]:
        return _failed(f"No longer run: {listed(gone)}.")
    for each in facts.checked:
        label, problems = each.result.check.label(), each.comparison.new_problems
        if label in facts.static_targets and len(each.result.problems) >= facts.static_targets[label]:
            problems = each.result.problems
        if problems:
            detail = "\n".join(map(str, problems[:5]))
            return _failed(f"{label} reports: {problems[0]}", f"{label} reports:\n{detail}")
    return None


def _wanted_failures(facts: Facts) -> list[str]:
    """New tests that fail, where the task was to write one that does."""
    added = [(test, each.result.tests[test]) for each in facts.checked for test in each.added]
    return [test for test, outcome in added if facts.wants_failing_test and outcome == "failed"]


def _vanished(facts: Facts) -> list[str]:
    return [
        test
        for each in facts.checked
        for test in each.comparison.vanished
        if each.result.tests.get(renamed(test, facts.changes, facts.renames), "skipped") == "skipped"
    ]


def _remaining(facts: Facts) -> list[str]:
    """The targets that still fail. For a file that did not load, those are the failing tests in it."""
    failing = [test for each in facts.checked for test in each.comparison.still_failing]
    whole_run = any(each.result.check.command in facts.targets for each in facts.checked)
    return [test for test in failing if whole_run or {test, test.partition("::")[0]} & set(facts.targets)]


def _success(facts: Facts) -> Verdict:
    if not facts.expects_changes:
        return Verdict(status="unchecked", summary=_what_ran(facts), not_checked=["what they did"])
    passing = {test for each in facts.checked for test in each.comparison.passing}
    fixed = {test for each in facts.checked for test in each.comparison.fixed}
    green = bool(facts.targets) and fixed >= set(facts.targets)
    is_reproduced = facts.must_reproduce and any(each.reproducing for each in facts.checked)
    shown = green or bool(fixed & set(facts.related)) or is_reproduced
    updated, gaps = _weakenings(facts), _gaps(facts)
    # A test that was told to expect something else is no longer the one that failed.
    proved_by = sorted(test for test in fixed if test.partition("::")[0] not in updated)
    proved_by += [test for each in facts.checked for test in each.proving if test not in proved_by]
    doubt = _doubt(facts, passing, green=green, shown=shown) or ("" if proved_by else _not_run(facts))
    if doubt:
        return Verdict(status="unchecked", summary=f"Changed, but {doubt}.", not_checked=gaps)
    if shown and proved_by:
        summary = "The failure is gone, and no test broke."
    elif proved_by:
        summary = f"The change is shown by {listed(proved_by)}, and no test broke."
    else:
        summary = "Nothing broke, but no test shows the change."
    if updated:
        summary += f" You let the expectations change in {', '.join(updated)}."
    turned_green = shown and not updated
    return Verdict(
        status="passed", summary=summary, turned_green=turned_green, proved_by=proved_by, not_checked=gaps
    )


def _not_run(facts: Facts) -> str:
    if facts.overwritten:
        return f"someone has since edited the same lines of {listed(facts.overwritten)}"
    if copy := _other_copy(facts):
        return copy
    reached = {each.result.reached for each in facts.checked if each.comparison.passing}
    # A linter whose findings are gone has read the change.
    return "no passing test ran the changed code" if reached == {False} and not facts.static_targets else ""


def _other_copy(facts: Facts) -> str:
    for each in facts.checked:
        for path, copy in each.result.copies.items():
            return f"the tests import {copy} in place of {path}; install the project as editable"
    return ""


def _what_ran(facts: Facts) -> str:
    replaced = [
        f"`{failed}` did not succeed. The model ran `{other}` in its place, which did."
        for failed, other in facts.replaced_commands.items()
    ]
    if replaced:
        return " ".join(replaced)
    return "The commands succeeded." if facts.commands else "The tool was called."


def _doubt(facts: Facts, passing: set[str], *, green: bool, shown: bool) -> str:
    for result in (each.result for each in facts.checked):
        is_wanted = result.check.label() in facts.static_targets
        if (result.could_not_run and result.check.kind == "test") or (is_wanted and not result.ok):
            return f"{result.check.label()} says: {result.summary()}"
    if wanted := _wanted_failures(facts):
        return f"{listed(wanted)} fails, as you asked, so it vouches for nothing"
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
    if gone := _vanished(facts):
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


def _gaps(facts: Facts) -> list[str]:
    gaps = [f"what a command changed in {listed(facts.untracked)}"] if facts.untracked else []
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
