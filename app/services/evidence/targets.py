"""Which of the tests that fail already are the ones that the task is about."""

import re
from collections.abc import Sequence
from pathlib import Path

from ...schemas.checks import CheckResult
from .. import intent
from ..checks import frames

_FILLER = re.compile(
    r"fix|debug|repair|the|this|that|bugs?|errors?|issue|problem|code|please|t?here|something|wrong|broken"
    r"|and|with|for|tests?|assert|returns?|function|file|should|when|from|not|all|project|repo|find"
    r"|what(ever)?|does(n)?|work(ing)?|can|you"
)


def targets_of(task: str, results: Sequence[CheckResult], root: Path, *, debugging: bool) -> list[str]:
    """The failures that must be gone for the task to count as done."""
    failures = _failures(results)
    if named := [test for test in failures if _is_named(test, task)]:
        return named
    if intent.has_traceback(task):
        places = {(frame.path, frame.function) for frame in frames(task, root)[-1:]}
        return [
            test
            for test, message in failures.items()
            if places & {(frame.path, frame.function) for frame in frames(message, root)}
        ]
    if intent.is_about_failing_tests(task):
        precise = {name.lower() for name in intent.code_names_in(task)}
        return [test for test in failures if precise & _names(f"{test} {failures[test]}")] or list(failures)
    if not debugging:
        return []
    return related_failures(task, results) if _words(task) else list(failures)


def related_failures(task: str, results: Sequence[CheckResult]) -> list[str]:
    """Failing tests whose name or message shares a name, or failing that a word, with the task."""
    texts = {test: f"{test} {message}" for test, message in _failures(results).items()}
    if precise := {name.lower() for name in intent.code_names_in(task)}:
        return [test for test, text in texts.items() if precise & _names(text)]
    return [test for test, text in texts.items() if _words(task) & _words(text)]


def _failures(results: Sequence[CheckResult]) -> dict[str, str]:
    usable = [result for result in results if not (result.could_not_run or result.blocked)]
    return {test: result.failures.get(test, "") for result in usable for test in result.failing}


def _is_named(test: str, task: str) -> bool:
    path, _, name = test.partition("::")
    short = name.rpartition("::")[2].partition("[")[0]
    if re.fullmatch(r"(?i)test\w+", short) and re.search(rf"\b{short}\b(?!\.)", task):
        return True
    file = re.escape(path.rpartition("/")[2])
    return "." in path and not intent.has_traceback(task) and bool(re.search(rf"\b{file}\b(?!::)", task))


def _names(text: str) -> set[str]:
    names = set(re.findall(r"\w+", text.lower()))
    return names | {name.removeprefix("test_") for name in names}


def _words(text: str) -> set[str]:
    spaced = re.sub(r"([a-z])([A-Z])", r"\1 \2", text).lower()
    return {
        word.removesuffix("s") for word in re.findall(r"[a-z]{3,}", spaced) if not _FILLER.fullmatch(word)
    }
