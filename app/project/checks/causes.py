"""Telling a fault in the project's code from a cause outside it, which no edit would cure."""

import difflib
import re
import sys
from pathlib import Path

from ...schemas.checks import CheckResult
from ..ignore import is_test_path
from ..shell import blocked_by_sandbox
from .projects import python_settings

_MISSING = re.compile(
    r"No module named '?(?P<module>[\w.]+)"
    r"|Cannot find (module|package) '(?![./]|@/)|: (command )?not found$"
    r"|is not recognized as an internal"
    r"|unrecognized arguments|no matching package named|missing go\.sum entry"
    r"|Could not (resolve|transfer|find artifact)|could not be resolved|failed to download|Missing script"
    r"|No rule to make target '(test|check)|^\S*sh: .*: (No such file or directory|Permission denied)$"
)
_CODE_FAULT = re.compile(
    r"(?m)^((Assertion|Name|Type|Attribute|Import|ModuleNotFound|Syntax|Indentation)Error|assert)\b"
)
_ASSERTION = re.compile(r"AssertionError|AssertionFailedError|^assert ")
_PLACE = re.compile(r"\w\.\w+[:(]\[?\d|line \d|before the tests had finished")
_FRAME = re.compile(r"(?m)^(\S+):\d+:( in \S+)?\n {4}.*\n")


def blocked_line(message: str) -> str | None:
    """The line that shows a need for a service, the network, or a write elsewhere."""
    if _ASSERTION.search(message := _FRAME.sub("", message)):
        return None
    return next((line.strip() for line in message.splitlines() if blocked_by_sandbox(line)), None)


def outside_cause(result: CheckResult, folder: Path, *, ran_before: bool) -> str:
    """Why no test could run, or "" if some did or the code may be at fault.

    Once a check has run, whatever goes missing is the change's doing.
    """
    if result.passed or not result.failures:
        return ""
    causes = []
    for test, message in result.failures.items():
        cause = blocked_line(message)
        if cause is None and not ran_before:
            cause = _missing(test, message, folder) or _broken_fixture(result, test, message)
            cause = cause or _broken_runner(result, test, message)
        if cause is None:
            return ""
        causes.append(cause)
    return re.sub(r"^E +", "", causes[0]).rstrip(".")


def _missing(test: str, message: str, folder: Path) -> str | None:
    message = _FRAME.sub("", message)
    for line in message.splitlines():
        if (match := _MISSING.search(line)) and not _ASSERTION.search(message):
            return None if match["module"] and _is_own_module(match["module"], test, folder) else line.strip()
    return None


def _is_own_module(module: str, test: str, folder: Path) -> bool:
    """Whether the missing module is the project's own, a misspelling, or one that its test still awaits."""
    top = module.partition(".")[0]
    is_required = re.search(rf"(?im)(^|[\"'])\s*{re.escape(top)}\s*([\"'<>=~\[;]|$)", python_settings(folder))
    if is_required and top == module:
        return False
    local = [path.stem for place in (folder, folder / "src") for path in place.glob("*")]
    is_close = difflib.get_close_matches(top, [*local, *sys.stdlib_module_names], n=1, cutoff=0.8)
    return bool(is_close) or f"test_{top}." in test


def _broken_runner(result: CheckResult, test: str, message: str) -> str | None:
    """A known runner that gave up without pointing at any line of code."""
    gave_up = result.itemised and result.exit_code and test == result.check.command
    return " ".join(message.split())[:300] if gave_up and not _PLACE.search(message) else None


def _broken_fixture(result: CheckResult, test: str, message: str) -> str | None:
    """Set-up that fails before it reaches any of the project's code."""
    in_set_up = result.tests[test] == "error" and ("::" in test or test.startswith("setUp"))
    paths = [match[1] for match in _FRAME.finditer(message)]
    if in_set_up and paths and all(map(is_test_path, paths)) and not _CODE_FAULT.search(message):
        return _FRAME.sub("", message).partition("\n")[0]
    return None
