"""Whether a witness fails for the task's reason, and not for a mistake of its own."""

import re
from pathlib import Path
from typing import NamedTuple

from ...project.checks import frames
from ...project.ignore import is_test_path

_FRAME = re.compile(r"\S.*:\d+:( in .*)?|    .*")
_ASSERTION = re.compile(r"assert\b|AssertionError|Error: expect\(")
_MISSING = re.compile(
    r"(?:'(?P<owner>\w+)' object |object '(?P<type>\w+)' )?has no attribute '(?P<attribute>\w+)'"
    r"|cannot import name '(?P<imported>\w+)'|(?P<function>[\w$]+)\)? is not a (?:function|constructor)"
)
_REFUSES = re.compile(r"(?i)rais|throw|error|exception|reject|refus|fail|invalid|accept|allow|forbid")
_CRASHES = re.compile(r"(?i)\b(crash|blows? up|traceback)")
_WISHES = re.compile(
    r"(?i)\b(add|new|support|implement|create|write|allow|accept|provide|expose|give|take|need|want|like"
    r"|nice|missing|lack|no |attribute|keyword|import|not a function)"
)
_NEW_ARGUMENT = re.compile(r"unexpected keyword argument '(\w+)'")
_COMMON = {"error", "object", "value", "argument", "should", "expected", "attribute", "string", "called"}


class Failure(NamedTuple):
    line: int
    """The line of the test file that failed; 0 if that is not known."""
    error: str
    is_in_project: bool
    """The project's own code raised it."""
    missing: str = ""
    """A name that does not exist, as `name` or `Class.name`."""


def read_failure(text: str, path: str, root: Path) -> Failure:
    stack = frames(text, root)
    error = next((line for line in text.splitlines() if not _FRAME.fullmatch(line)), "")
    line = next((frame.line for frame in stack if frame.path == path), 0)
    is_in_project = bool(stack) and not is_test_path(stack[-1].path)
    if found := _MISSING.search(error):
        name = found["attribute"] or found["imported"] or found["function"]
        missing = ".".join(filter(None, [found["owner"] or found["type"], name]))
        return Failure(line, error, is_in_project, "" if is_in_project else missing)
    return Failure(line, error, is_in_project)


def why_not(failure: Failure, statement: str, task: str) -> str:
    """Empty if the failure is the task's. `statement` is the one that failed."""
    words = set(re.findall(r"\w+", task))
    if "DID NOT RAISE" in failure.error:
        return "" if _REFUSES.search(task) else "it wants an error that the task does not speak of"
    if _ASSERTION.match(failure.error):
        return ""
    argument = _NEW_ARGUMENT.search(failure.error)
    # In a report of a fault, a missing name is the draft's own mistake, even if the report has that word.
    if (argument[1] if argument else failure.missing.rpartition(".")[2]) in words and _WISHES.search(task):
        return ""
    kind, _, message = failure.error.partition(":")
    is_told = kind.rpartition(".")[2] in words or len(_telling_words(message) & _telling_words(task)) > 1
    is_users_call = any(call in task for call in re.findall(r"\w+\([^()]+\)", statement))
    if failure.is_in_project and (is_told or is_users_call or _CRASHES.search(task)):
        return ""
    return f"it fails for a reason of its own ({failure.error[:120]})"


def _telling_words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{5,}", text.lower())) - _COMMON
