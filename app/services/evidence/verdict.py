"""Decides a run's status from the real diff and the real results. No model has a say in it."""

from collections.abc import Sequence

from pydantic import BaseModel

from ...core.tokens import listed
from ...project.shell.git_lines import git_line
from ...project.workspace import new_syntax_error
from ...schemas.task import Status
from .doubts import left_out, why_not_run, why_unproved
from .facts import (
    Facts,
    bent_support,
    dropped_tests,
    failed_command,
    other_copy,
    wanted_failures,
    weakened_tests,
)
from .targets import failing_in_changed_code, named_tests
from .vouching import unvouched

_FEEDBACK_CHARACTERS = 900
_SHOWN_FINDINGS = 10
_ONLY_WORDS = "No file was changed. Only a call of an editing tool, such as replace_in_file, changes one."


class Verdict(BaseModel):
    status: Status
    summary: str
    feedback: str = ""
    """For a failure: short and specific, for the model."""
    findings: str = ""
    """For the model: what it should mend, though the work stays if it does not."""
    failing: list[str] = []
    """Tests that stand between this change and success."""
    turned_green: bool = False
    proved_by: list[str] = []
    not_checked: list[str] = []


def weigh(facts: Facts) -> Verdict:
    return _fault_in_work(facts) or _fault_in_results(facts) or _with_findings(_success(facts), facts)


def for_git_work(verdict: Verdict, facts: Facts) -> Verdict:
    """If git did all the work, the receipt says what that was, and no test has to vouch for it."""
    is_tested = any(each.comparison.passing for each in facts.checked)
    if verdict.status != "unchecked" or verdict.findings or is_tested:
        return verdict
    if not all(git_line(each["command"]).is_only_git for each in facts.ran if each["acts"]):
        return verdict
    return Verdict(status="unchecked", summary="", not_checked=left_out(facts))


def _failed(summary: str, detail: str = "", failing: Sequence[str] = ()) -> Verdict:
    return Verdict(status="failed", summary=summary, feedback=detail or summary, failing=list(failing))


def _fault_in_work(facts: Facts) -> Verdict | None:
    if facts.taken_back:
        return _failed(
            f"The change to {listed(facts.taken_back)} was taken back outside Mini Cursor, as by git."
        )
    if facts.expects_changes and not facts.changes:
        return _failed("No file was changed.", _ONLY_WORDS, facts.targets)
    if not facts.expects_changes and not facts.ran:
        return _failed("Nothing was run, and no file was changed.")
    if not facts.expects_changes and (failed := failed_command(facts)):
        command = failed["command"].removeprefix("tool:")
        return _failed(f"`{command}` did not succeed.", f"`{command}`:\n{failed['failure']}")
    if facts.is_users_command:
        return None
    if facts.forbidden:
        return _failed(f"{listed(facts.forbidden)} was changed without permission.")
    from_git = facts.from_git or ()
    for change in (each for each in facts.changes if each.path not in from_git):
        if error := new_syntax_error(change.path, change.before, change.after or ""):
            return _failed(f"{change.path} no longer parses: {error}")
    for path, reason in weakened_tests(facts).items():
        if path not in (*facts.tests_to_update, *from_git):
            return _failed(f"A test was weakened: {reason}.")
    return None


def _fault_in_results(facts: Facts) -> Verdict | None:
    remaining = _remaining(facts)
    broken = [test for each in facts.checked for test in each.comparison.broken]
    broken = [test for test in broken if test not in wanted_failures(facts)]
    if failing := list(dict.fromkeys([*broken, *remaining])):
        texts = (each.result.failure_text(_FEEDBACK_CHARACTERS, failing) for each in facts.checked)
        summary = f"The change breaks {listed(broken)}." if broken else f"Still failing: {listed(remaining)}."
        if copy := other_copy(facts):
            summary += f" Note that {copy}."
        return _failed(summary, "\n".join(filter(None, texts)), failing)
    if bent := [test for each in facts.checked for test in each.pass_only_with_edited_tests]:
        return _failed(f"A test was weakened: {listed(bent)} passes only because test files were edited.")
    if support := bent_support(facts):
        return _failed(
            f"A test was bent: it passes only because {listed(support)}, which it reads, was edited."
        )
    if gone := dropped_tests(facts):
        return _failed(f"No longer run: {listed(gone)}.")
    return None


def _with_findings(verdict: Verdict, facts: Facts) -> Verdict:
    """A linter's new finding goes to the model, as does a failure that may be older. The work stays."""
    for each in facts.checked:
        if each.unexplained:
            failures = each.result.failure_text(_FEEDBACK_CHARACTERS, each.unexplained)
            summary = (
                f"Changed, but {listed(each.unexplained)} fails, and nothing shows whether it did before."
            )
            return Verdict(
                status="unchecked", summary=summary, findings=failures, not_checked=verdict.not_checked
            )
        label, problems = each.result.check.label(), each.comparison.new_problems
        if problems:
            more = f" (and {len(problems) - 1} more)" * (len(problems) > 1)
            detail = "\n".join(map(str, problems[:_SHOWN_FINDINGS]))
            return Verdict(
                status="unchecked",
                summary=f"Changed, and no test broke, but {label} reports: {problems[0]}{more}",
                findings=f"{label} reports:\n{detail}",
                not_checked=verdict.not_checked,
            )
    return verdict


def _remaining(facts: Facts) -> list[str]:
    """The task's own tests that still fail. A file that did not load stands for the tests in it."""
    if not facts.targets:
        related = failing_in_changed_code(facts.changes, facts.checked)
        return related if facts.is_bug and not _is_shown(facts) else named_tests(facts.request, related)
    failing = [test for each in facts.checked for test in each.comparison.still_failing]
    whole_run = any(each.result.check.command in facts.targets for each in facts.checked)
    return [test for test in failing if whole_run or {test, test.partition("::")[0]} & set(facts.targets)]


def _is_shown(facts: Facts) -> bool:
    """Whether some test fails on the old code and passes on the new."""
    return any(each.comparison.fixed or each.proving for each in facts.checked)


def _success(facts: Facts) -> Verdict:
    if not facts.expects_changes:
        return _after_commands(facts)
    passing = {test for each in facts.checked for test in each.comparison.passing}
    fixed = {test for each in facts.checked for test in each.comparison.fixed}
    green = bool(facts.targets) and fixed >= set(facts.targets)
    updated, gaps = weakened_tests(facts), left_out(facts)
    # A test that was told to expect something else is no longer the one that failed.
    proved_by = sorted(test for test in _fixed_tests(facts) if test.partition("::")[0] not in updated)
    proved_by += [test for each in facts.checked for test in each.proving if test not in proved_by]
    doubt = why_unproved(facts, passing, green=green, shown=_is_shown(facts))
    if doubt := doubt or ("" if proved_by else why_not_run(facts)) or unvouched(facts, proved_by):
        return Verdict(status="unchecked", summary=f"Changed, but {doubt}.", not_checked=gaps)
    if facts.is_bug and proved_by:
        summary = "The failure is gone, and no test broke."
    elif proved_by:
        summary = f"The change is shown by {listed(proved_by)}, and no test broke."
    else:
        summary = "Nothing broke, but no test shows the change."
    if updated:
        summary += f" You let the expectations change in {', '.join(updated)}."
    none_left = green or not any(each.comparison.still_failing for each in facts.checked)
    turned_green = facts.is_bug and bool(proved_by) and none_left and not updated
    return Verdict(
        status="passed", summary=summary, turned_green=turned_green, proved_by=proved_by, not_checked=gaps
    )


def _fixed_tests(facts: Facts) -> set[str]:
    """A file or a whole suite that did not load before stands for the tests in it."""
    found: set[str] = set()
    for each in facts.checked:
        passing, command = each.comparison.passing, each.result.check.command
        for fixed in each.comparison.fixed:
            inside = [test for test in passing if fixed in (command, test.partition("::")[0])]
            found.update(inside or [fixed])
    return found


def _after_commands(facts: Facts) -> Verdict:
    outcomes = {each["command"]: each["failure"] for each in facts.ran}
    failed = [f"`{command}`" for command in facts.plan.commands if outcomes.get(command)]
    if failed:
        summary = f"{listed(failed)} did not succeed, and what ran after it did."
    else:
        summary = "The plan's commands succeeded." if any(outcomes.values()) else "The commands succeeded."
    return Verdict(status="unchecked", summary=summary, not_checked=["what they did", *left_out(facts)])
