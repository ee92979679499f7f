"""Tells a check's own test command, narrowed to some of its tests, from any other command."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from ...schemas.checks import Check
from ..ignore import is_test_path

_PLAIN_OPTION = re.compile(r"--|-[qvxs]+|--(verbose|quiet|exitfirst|no-header|tb=\w+|maxfail=\d+)")
"""Options that only change how much is run or printed."""
_FILTERS = ("-k", "-run", "-t")
"""Options that take a pattern of test names."""


def runs_tests_of(check: Check, words: Sequence[str], root: Path) -> bool:
    if check.kind != "test" or check.folder != ".":
        return False
    try:
        own = _without_python(shlex.split(check.command))
    except ValueError:
        return False
    given = _without_python(words)
    runner = [word for word in own if not (_PLAIN_OPTION.fullmatch(word) or _is_place(word, root))]
    if not runner or given[: len(runner)] != runner:
        return given == own
    rest = iter(given[len(runner) :])
    for word in rest:
        if word in _FILTERS:
            next(rest, None)
        elif not (_PLAIN_OPTION.fullmatch(word) or _is_place(word, root)):
            return False
    return True


def _without_python(words: Sequence[str]) -> list[str]:
    """`pytest` and `python -m pytest` are one runner."""
    is_module = list(words[:3]) in (["python", "-m", "pytest"], ["python3", "-m", "pytest"])
    return list(words[2:] if is_module else words)


def _is_place(word: str, root: Path) -> bool:
    """A test file, a test in it, or a folder of the project that is written as a path."""
    name = word.partition("::")[0].removesuffix("...")
    path = (root / name).resolve()
    if word.startswith("-") or not path.is_relative_to(root):
        return False
    if path.is_dir():
        return "/" in word or word in (".", "tests")
    return path.is_file() and is_test_path(path.relative_to(root).as_posix())
