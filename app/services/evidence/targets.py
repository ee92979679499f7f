"""Which of the tests that fail already are the ones that the task is about."""

import re
from collections.abc import Sequence
from pathlib import Path

from ...project.checks import frames
from ...schemas.checks import CheckResult
from .. import intent

_FILLER = re.compile(
    r"fix|the|this|that|bugs?|errors?|and|with|for|tests?|assert|returns?|when|from|not|where"
)


def targets_of(task: str, results: Sequence[CheckResult], root: Path, *, debugging: bool) -> list[str]:
    """The failures that must be gone for the task to count as done. A wrong one would fail a good change."""
    failures = _failures(results)
    about_tests, traced = intent.is_about_failing_tests(task), intent.has_traceback(task)
    if not (debugging or about_tests or traced):
        return []
    if named := [test for test in failures if _is_named(test, task)]:
        return named
    if traced:
        places = {(frame.path, frame.function) for frame in frames(task, root)[-1:]}
        return [
            test
            for test, message in failures.items()
            if places & {(frame.path, frame.function) for frame in frames(message, root)}
        ]
    precise = {name.lower() for name in intent.code_names_in(task)}
    words = {name.lower() for name in intent.names_in(intent.normalized(task))}
    meant = [
        test
        for test, message in failures.items()
        if precise & _names(f"{test} {message}") or words & _subjects(test, message)
    ]
    if intent.says_nothing_else(task):
        return list(failures)
    return meant or (list(failures) if about_tests else [])


def related_failures(task: str, results: Sequence[CheckResult]) -> list[str]:
    """Failing tests whose name or message shares a name, or failing that a word, with the task."""
    texts = {test: f"{test} {message}" for test, message in _failures(results).items()}
    if precise := {name.lower() for name in intent.code_names_in(task)}:
        return [test for test, text in texts.items() if precise & _names(text)]
    words = _words(" ".join(intent.names_in(intent.normalized(task))[1:]))
    return [test for test, text in texts.items() if words & _words(text)]


def likely_failures(task: str, results: Sequence[CheckResult]) -> list[str]:
    """Those that may show a fault which the task tells in words alone."""
    return [] if intent.has_traceback(task) else related_failures(task, results) or list(_failures(results))


def _failures(results: Sequence[CheckResult]) -> dict[str, str]:
    usable = [result for result in results if not (result.could_not_run or result.blocked)]
    return {test: result.failures.get(test, "") for result in usable for test in result.failing}


def _short_name(test: str) -> str:
    return test.partition("[")[0].rpartition("::")[2]


def _is_named(test: str, task: str) -> bool:
    short, path = _short_name(test), test.partition("::")[0]
    if re.fullmatch(r"(?i)test\w+", short) and re.search(rf"\b{short}\b(?!\.\w)", task):
        return True
    file = re.escape(path.rpartition("/")[2])
    return "." in path and not intent.has_traceback(task) and bool(re.search(rf"\b{file}\b(?!::)", task))


def _subjects(test: str, message: str) -> set[str]:
    """What a test is named after, and what it calls where it fails."""
    return {re.sub(r"^test_?", "", _short_name(test).lower()), *map(str.lower, intent.called_in(message))}


def _names(text: str) -> set[str]:
    names = set(re.findall(r"\w+", text.lower()))
    return names | {name.removeprefix("test_") for name in names}


def _words(text: str) -> set[str]:
    spaced = re.sub(r"([a-z])([A-Z])", r"\1 \2", text).lower()
    return {
        word.removesuffix("s") for word in re.findall(r"[a-z]{3,}", spaced) if not _FILLER.fullmatch(word)
    }
