"""The parts of a test's id, and ids that differ from run to run."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from ...schemas.checks import CheckResult

_VARYING = re.compile(r"(?i)[0-9a-f]*\d[0-9a-f]*")


def function_of(test: str) -> str:
    """A test's id without the values of its case."""
    path, separator, name = test.partition("::")
    return path + separator + name.partition("[")[0]


def name_of(test: str) -> str:
    """The name that a test has in its file: its function's, or its title."""
    name = function_of(test).partition("::")[2].removesuffix(" (doctest)")
    if " > " in name or " " in name.partition("(")[0]:
        return name.rpartition(" > ")[2]
    # Go puts a subtest after a slash, and JUnit the parameters in brackets.
    return re.split(r"[/(]", name)[0].rpartition("::")[2].strip()


def with_ids_of(after: CheckResult, before: CheckResult) -> CheckResult:
    """`before`, with each id that holds a time or a random value changed to its form in `after`."""
    renamed: dict[str, str] = {}
    for shape in (_without_numbers, function_of, _parent):
        gone = _grouped(before.tests, {*after.tests, *renamed}, shape)
        new = _grouped(after.tests, {*before.tests, *renamed.values()}, shape)
        for key, tests in gone.items():
            if len(tests) == len(new[key]):
                renamed.update(zip(tests, new[key], strict=True))
    outcomes = {renamed.get(test, test): outcome for test, outcome in before.tests.items()}
    failures = {renamed.get(test, test): message for test, message in before.failures.items()}
    return before.model_copy(update={"tests": outcomes, "failures": failures})


def _grouped(tests: Iterable[str], matched: set[str], shape: Callable[[str], str]) -> dict[str, list[str]]:
    """The tests that have no match yet, by their shape."""
    groups = defaultdict(list)
    for test in tests:
        if test not in matched:
            groups[shape(test)].append(test)
    return groups


def _without_numbers(test: str) -> str:
    """Only in a case's values or a title. `test_1` and `test_2` are two functions."""
    found = re.match(r"(.*?::[\w:]*)(.*)", test, re.DOTALL)
    return found[1] + _VARYING.sub("0", found[2]) if found else test


def _parent(test: str) -> str:
    """A subtest's test, or the group around a title."""
    path, _, name = test.partition("::")
    found = re.match(r".* > |\w+/", name)
    return f"{path}::{found[0]}" if found else test
