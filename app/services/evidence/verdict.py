"""Decides a run's status from the real diff and the real results. No model has a say in it."""

from collections.abc import Sequence

from pydantic import BaseModel

from ...core.tokens import listed
from ...project.syntax import syntax_error
from ...schemas.task import Status
from .doubts import left_out, why_not_run, why_unproved
from .facts import Facts, other_copy, problems_in_witness, vanished_tests, wanted_failures, weakened_tests

_FEEDBACK_CHARACTERS = 900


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
    for path, reason in weakened_tests(facts).items():
        if path not in facts.tests_to_update:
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
    if propped := [test for each in facts.checked for test in each.propped]:
        return _failed(f"A test was weakened: {listed(propped)} passes only because test files were edited.")
    if gone := [
        test for test in vanished_tests(facts) if test.partition("::")[0] not in facts.tests_to_update
    ]:
        return _failed(f"No longer run: {listed(gone)}.")
    for each in facts.checked:
        label, problems = each.result.check.label(), each.comparison.new_problems
        # A blemish in the witness must not cost the fix. `left_out` names it.
        problems = [problem for problem in problems if problem not in problems_in_witness(facts)]
        if label in facts.static_targets and len(each.result.problems) >= facts.static_targets[label]:
            problems = each.result.problems
        if problems:
            detail = "\n".join(map(str, problems[:5]))
            return _failed(f"{label} reports: {problems[0]}", f"{label} reports:\n{detail}")
    return None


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
    is_reproduced = any(
        facts.witness in each.reproducing or (facts.must_reproduce and each.reproducing)
        for each in facts.checked
    )
    shown = green or bool(fixed & set(facts.related)) or is_reproduced
    updated, gaps = weakened_tests(facts), left_out(facts)
    # A test that was told to expect something else is no longer the one that failed.
    proved_by = sorted(test for test in fixed if test.partition("::")[0] not in updated)
    proved_by += [test for each in facts.checked for test in each.proving if test not in proved_by]
    doubt = why_unproved(facts, passing, green=green, shown=shown) or (
        "" if proved_by else why_not_run(facts)
    )
    if doubt:
        return Verdict(status="unchecked", summary=f"Changed, but {doubt}.", not_checked=gaps)
    if shown and proved_by:
        summary = "The failure is gone, and no test broke."
    elif proved_by:
        summary = f"The change is shown by {listed(proved_by)}, and no test broke."
    else:
        summary = "Nothing broke, but no test shows the change."
    if facts.witness in proved_by:
        summary += (
            f" Mini Cursor wrote {facts.witness} from your words, so see that it asks for the right thing."
        )
    if updated:
        summary += f" You let the expectations change in {', '.join(updated)}."
    turned_green = shown and not updated
    return Verdict(
        status="passed", summary=summary, turned_green=turned_green, proved_by=proved_by, not_checked=gaps
    )


def _what_ran(facts: Facts) -> str:
    replaced = [
        f"`{failed}` did not succeed. The model ran `{other}` in its place, which did."
        for failed, other in facts.replaced_commands.items()
    ]
    if replaced:
        return " ".join(replaced)
    return "The commands succeeded." if facts.commands else "The tool was called."
