"""The wrong versions of a commit. The scripted model makes one as surely as it makes the right one."""

import random
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher

from .commits import Commit
from .sources import code_and_tests, is_test, matches_in_code

_OPPOSITES = [
    (" == ", " != "),
    (" === ", " !== "),
    (" < ", " >= "),
    (" > ", " <= "),
    (" + ", " - "),
    (" += ", " -= "),
    (" and ", " or "),
    (" && ", " || "),
    (" is None", " is not None"),
    ("True", "False"),
    ("true", "false"),
]
_FAULTS = {
    **dict(_OPPOSITES),
    **{second: first for first, second in _OPPOSITES},
    "if not ": "if ",
    "if !": "if ",
    "if (!": "if (",
}
_SITES = r" ([=!]==?|[<>]=?|[+-]=?|and|or|&&|\|\|) | is (not )?None|\bif (not |!|\(!)|\b([Tt]rue|[Ff]alse)\b"
_WHOLE_NUMBER = r"(?<![\w.])\d+(?![\w.])"


def tests_only(commit: Commit) -> Commit | None:
    """The commit's test changes alone. None unless it changes both tests and code."""
    files = {path: text for path, text in commit.files.items() if is_test(path)}
    changes_code = False
    for path in commit.sources:
        old_code, old_tests = code_and_tests(path, commit.old_files[path] or "")
        new_code, new_tests = code_and_tests(path, commit.files[path] or "")
        changes_code |= old_code != new_code
        if old_code and new_code and old_tests != new_tests:
            files[path] = old_code + new_tests
    return replace(commit, files=files) if files and changes_code else None


def seeded(commit: Commit) -> Commit | None:
    """The whole commit, with one fault on a line of code that it adds. None if no such line can take one."""
    faulty = [
        {path: text}
        for path in commit.sources
        for text in _with_one_fault(path, commit.old_files[path] or "", commit.files[path] or "")
    ]
    if not faulty:
        return None
    return replace(commit, files=commit.files | random.Random(commit.id).choice(faulty))


WRONG_MODELS = {"tests-only": tests_only, "seeded": seeded}


def _with_one_fault(path: str, old: str, new: str) -> Iterator[str]:
    added = _added_lines(old, new)
    for site in matches_in_code(f"{_SITES}|{_WHOLE_NUMBER}", path, new):
        if new.count("\n", 0, site.start()) in added:
            fault = _FAULTS.get(site[0]) or str(int(site[0]) + 1)
            yield new[: site.start()] + fault + new[site.end() :]


def _added_lines(old: str, new: str) -> set[int]:
    changes = SequenceMatcher(None, old.split("\n"), new.split("\n"), autojunk=False).get_opcodes()
    return {line for kind, _, _, start, end in changes if kind != "equal" for line in range(start, end)}
