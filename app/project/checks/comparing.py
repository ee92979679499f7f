"""What a change did, test by test."""

import re
from collections import Counter
from pathlib import Path

from ...core.settings import Settings
from ...schemas.checks import CheckResult, Comparison, Problem
from .ids import with_ids_of
from .running import run_check

MAX_REPEATS = 4
REPEAT_SECONDS = 8
"""A changed result is run once more, and then again while that has taken less than this."""
_MANY = 3
"""If this many tests broke, one repeat is enough: they would not all fail twice by chance."""
_SKIPPED = re.compile(r"(?i)\bskipped[=: ]+(\d+)|\b(\d+) (?:skipped|pending|skips)\b")


def compare(before: CheckResult, after: CheckResult) -> Comparison:
    if after.could_not_run:
        return Comparison()
    before = with_ids_of(after, before)
    if not after.itemised and after.ok and _skips(after) > _skips(before):
        return Comparison(vanished=[after.check.command])
    failed_before = set(before.failing)
    failing = after.failing
    still_failing = [test for test in failing if test in failed_before or _was_hidden(test, before)]
    missing = [
        test
        for test, outcome in before.tests.items()
        if outcome != "skipped" and after.tests.get(test, "skipped") == "skipped" and _was_asked(test, after)
    ]
    wholes = [test for test in missing if test in failed_before and "::" not in test]
    fixed = [test for test in after.passed if test in failed_before]
    fixed += [test for test in wholes if _now_works(test, after)]
    settled = {*fixed, *(wholes if failing else ())}
    return Comparison(
        fixed=[] if before.could_not_run else fixed,
        broken=_without(failing, set(still_failing)),
        still_failing=still_failing,
        passing=after.passed,
        vanished=[] if before.could_not_run else _without(missing, settled),
        new_problems=[] if before.could_not_run else _new_problems(before.problems, after.problems),
    )


def may_need_longer(before: CheckResult, after: CheckResult) -> bool:
    """A test that failed at once says nothing of how long it takes to pass."""
    stopped = set(after.failing) - {after.check.command}
    failed = {*before.failing, *map(_file, before.failing)}
    return after.timed_out and not before.timed_out and bool(failed) and stopped <= failed


def confirm(before: CheckResult, after: CheckResult, root: Path, settings: Settings) -> Comparison:
    """Like `compare`, but a changed result that does not hold when run again counts only as flaky."""
    comparison = compare(before, after)
    # A failure may depend on the tests before it, so only fixes are ever repeated alone.
    only = after.only if comparison.broken else comparison.fixed
    is_plain = len(comparison.broken) >= _MANY or any(
        after.tests[test] == "error" for test in comparison.broken
    )
    repeats = 1 if is_plain else MAX_REPEATS
    flaky: set[str] = set()
    spent = 0.0
    while repeats and {*comparison.fixed, *comparison.broken} - flaky:
        again = run_check(
            after.check, root, settings, only=only, baseline=before, is_patient=not after.timed_out
        )
        spent += again.seconds
        again = with_ids_of(after, again)
        unfixed = set(comparison.fixed) - set(compare(before, again).fixed)
        if unfixed and again.partial and only != after.only:
            only = after.only  # The test may need those before it.
            continue
        flaky |= unfixed | (set(comparison.broken) & set(again.passed))
        flaky |= set(comparison.passing) & set(again.failing)
        repeats = repeats - 1 if spent < REPEAT_SECONDS else 0
    lists = {name: _without(getattr(comparison, name), flaky) for name in ("fixed", "broken", "passing")}
    return comparison.model_copy(update={**lists, "flaky": sorted(flaky)})


def _skips(result: CheckResult) -> int:
    """The number of skipped tests, from the last line of counts that an unknown runner printed."""
    return next((int("".join(found)) for found in reversed(_SKIPPED.findall(result.output))), 0)


def _without(tests: list[str], others: set[str]) -> list[str]:
    return [test for test in tests if test not in others]


def _file(test: str) -> str:
    return test.partition("::")[0]


def _was_hidden(test: str, before: CheckResult) -> bool:
    """Whether the test had no result before because its file, or the whole run, failed."""
    wholes = (before.tests.get(_file(test)), before.tests.get(before.check.command))
    return test not in before.tests and any(outcome in ("failed", "error") for outcome in wholes)


def _was_asked(test: str, after: CheckResult) -> bool:
    if not after.partial or test in after.tests or test == after.check.command:
        return True
    by_id = any(_file(test) == _file(name) != name for name in after.only)
    in_same_group = not by_id and any(_file(test) == _file(name) for name in after.tests)
    return test in after.only or _file(test) in after.only or in_same_group


def _now_works(whole: str, after: CheckResult) -> bool:
    """Whether a file or command that failed as a whole, and has no entry of its own now, passes."""
    inside = [outcome for test, outcome in after.tests.items() if _file(test) == whole]
    if inside:
        return "passed" in inside and not {"failed", "error"} & set(inside)
    is_file = re.fullmatch(r"\S+\.(py|[cm]?[jt]sx?)", whole) is not None and whole != after.check.command
    return after.ok and not is_file and (bool(after.passed) or not after.itemised)


def _new_problems(before: list[Problem], after: list[Problem]) -> list[Problem]:
    """Line numbers are left out, also from messages, since an edit moves the old findings."""

    def key(problem: Problem) -> tuple[str, str]:
        return problem.path, re.sub(r"line \d+", "", problem.message)

    excess = Counter(map(key, after))
    excess.subtract(map(key, before))
    old, new = set(before), []
    for problem in sorted(after, key=old.__contains__):
        if excess[key(problem)] > 0:
            excess[key(problem)] -= 1
            new.append(problem)
    return new
