"""Tells a check's own test command, narrowed to some of its tests, from any other command."""

import re
import shlex
from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path

from ...schemas.checks import Check
from ..ignore import is_test_path
from .recipes.chains import read_chain
from .recipes.tools import runner_name

_PLAIN_OPTION = re.compile(r"--|-[qvxs]+|--(verbose|quiet|exitfirst|no-header|tb=\w+|maxfail=\d+)")
"""Options that only change how much is run or printed."""
_KEEPS_THE_LOCK = ("--frozen", "--locked", "--no-sync", "--offline")
_NAME_FILTERS = {
    "pytest": "-k",
    "unittest": "-k",
    "go test": "-run",
    "node --test": "--test-name-pattern",
    **dict.fromkeys(("jest", "vitest run", "npm test", "pnpm test", "yarn test", "bun test"), "-t"),
}
"""The runners that take paths, each with its option for a pattern of test names. No other is narrowed."""


def runs_tests_of(check: Check, words: Sequence[str], root: Path) -> bool:
    if check.kind != "test" or check.folder != ".":
        return False
    try:
        commands = [shlex.split(check.command)]
    except ValueError:
        return False
    runners = [stage.tests for stage in read_chain(check.command, root).stages if stage.tests.folder == root]
    commands += [[*step.launcher, *step.words] for step in runners if runner_name(step)]
    return any(_narrows(_without_python(own), _without_python(words), root) for own in commands)


def _narrows(own: list[str], given: list[str], root: Path) -> bool:
    runner = [word for word in own if not (_PLAIN_OPTION.fullmatch(word) or _place(word, root))]
    name = next((name for name in _NAME_FILTERS if f" {' '.join(runner)}".endswith(f" {name}")), None)
    if name is None or given[: len(runner)] != runner:
        return given == own
    places = _places_in(given[len(runner) :], _NAME_FILTERS[name], root)
    if places is None:
        return False
    allowed = [place for word in own if (place := _place(word, root))] or [root]
    return all(any(map(place.is_relative_to, allowed)) for place in places or [root])


def _places_in(arguments: Sequence[str], name_filter: str, root: Path) -> list[Path] | None:
    """None if an argument does more than choose tests."""
    places, rest = [], iter(arguments)
    for word in rest:
        if word == name_filter:
            if next(rest, "-").startswith("-"):
                return None
        elif place := _place(word, root):
            places.append(place)
        elif not _PLAIN_OPTION.fullmatch(word):
            return None
    return places


def _without_python(words: Sequence[str]) -> list[str]:
    """`pytest`, `python -m pytest` and `uv run pytest` are one runner."""
    if list(words[:2]) in (["uv", "run"], ["poetry", "run"]) and "pytest" in words:
        words = list(dropwhile(lambda word: word in _KEEPS_THE_LOCK, words[2:]))
    is_module = list(words[:3]) in (["python", "-m", "pytest"], ["python3", "-m", "pytest"])
    return list(words[2:] if is_module else words)


def _place(word: str, root: Path) -> Path | None:
    """A test file, the file of a test, or a folder of the project that is written as a path."""
    path = (root / word.partition("::")[0].removesuffix("...")).resolve()
    if word.startswith("-") or not path.is_relative_to(root):
        return None
    if path.is_dir():
        return path if "/" in word or word in (".", "tests") else None
    return path if path.is_file() and is_test_path(path.relative_to(root).as_posix()) else None
