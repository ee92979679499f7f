"""Which of the tests that fail already are the task's own."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...project.checks import changed_functions, frames
from ...project.ignore import is_test_path
from ...project.workspace import FileChange
from ...schemas.checks import CheckResult
from ..mentions import names_in, paths_in
from .runs import Checked


def failures_in(results: Sequence[CheckResult]) -> dict[str, str]:
    """Each failing test with its message, but for those that fail for a cause outside the code."""
    usable = [result for result in results if not (result.could_not_run or result.blocked)]
    return {test: result.failures.get(test, "") for result in usable for test in result.failing}


def targets_of(request: str, results: Sequence[CheckResult], root: Path) -> list[str]:
    """The failures that the request points at, by a test's name, its file or a traceback."""
    failures, stack = failures_in(results), frames(request, root)
    if named := named_tests(request, failures):
        return named
    if stack and stack[-1].function:
        place = (stack[-1].path, stack[-1].function)
        return [
            test
            for test, message in failures.items()
            if place in {(frame.path, frame.function) for frame in frames(message, root)}
        ]
    files = tuple(f"/{path}" for path in paths_in(request))
    return [test for test in failures if f"/{test.partition('::')[0]}".endswith(files)]


def named_tests(request: str, tests: Iterable[str]) -> list[str]:
    names = {name for name in names_in(request) if name.lower().startswith("test")} - {"test", "tests"}
    names -= {Path(path).stem for path in paths_in(request)}
    return [test for test in tests if _short_name(test) in names]


def failures_to_show(
    request: str, results: Sequence[CheckResult], targets: list[str], root: Path, characters: int
) -> str:
    """What the model reads of the checks. It must not chase a failure that is not the task's."""
    if not targets and frames(request, root):
        return ""
    usable = [each for each in results if not each.could_not_run]
    text = "\n".join(filter(None, (each.failure_text(characters, targets or None) for each in usable)))
    return f"{text}\nLeave alone what has nothing to do with the request." if text and not targets else text


def failing_in_changed_code(changes: Sequence[FileChange], checked: Sequence[Checked]) -> list[str]:
    """Old failures whose name or message has a function that was changed."""
    if not any(each.comparison.still_failing for each in checked):
        return []
    sources = [change for change in changes if not is_test_path(change.path)]
    changed = {name.lower() for change in sources for name in changed_functions(change)}
    return [
        test
        for each in checked
        for test in each.comparison.still_failing
        if changed & _subjects(test, each.result.failures.get(test, ""))
    ]


def _short_name(test: str) -> str:
    return test.partition("[")[0].rpartition("::")[2]


def _subjects(test: str, message: str) -> set[str]:
    """What a test is named after, and the functions that its failure calls or passes through."""
    functions = re.findall(r"\b(\w+)\(|:\d+:? in (\w+)", message.lower())
    return {re.sub(r"^test_?", "", _short_name(test).lower()), *map("".join, functions)}
