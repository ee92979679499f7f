"""Which of a runner's tests stand in the files that a run changed. Not every runner's id names a file."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from ...project.checks import name_of
from ...project.ignore import is_test_path
from ...project.syntax import definitions
from ...project.workspace import FileChange

_SCRIPT = re.compile(r"\.(py|[cm]?[jt]sx?)$")


def changed_file_of(test: str, changes: Sequence[FileChange]) -> FileChange | None:
    place = test.partition("::")[0]
    if exact := next((change for change in changes if change.path == place), None):
        return exact
    if _SCRIPT.search(place):  # The runner may see only what a compiler made of the file.
        compiled = (each for each in changes if each.path.endswith(("ts", "tsx")) and place.endswith("js"))
        return next((each for each in compiled if _stem(each.path) == _stem(place)), None)
    defines = re.compile(rf"\b(func|fn|fun|void) +`?{re.escape(name_of(test))}\b")
    holders = (each for each in changes if is_test_path(each.path) or each.path.endswith(".rs"))
    return next((each for each in holders if defines.search(f"{each.before}\n{each.after}")), None)


def in_changed_files(tests: Iterable[str], changes: Sequence[FileChange]) -> dict[str, FileChange]:
    found = ((test, changed_file_of(test, changes)) for test in tests)
    return {test: change for test, change in found if change}


def is_new(test: str, change: FileChange) -> bool:
    return not re.search(rf"(?<!\w){re.escape(name_of(test))}(?!\w)", change.before or "")


def new_or_edited(tests: dict[str, FileChange]) -> list[str]:
    """Where only a table or a helper was edited, that is every test of the file."""
    chosen = []
    for change in dict.fromkeys(tests.values()):
        before, after = change.parts
        edited = {name for name, _ in _code(change.path, after) - _code(change.path, before)}
        own = [test for test, home in tests.items() if home is change]
        chosen += [test for test in own if is_new(test, change) or name_of(test) in edited] or own
    return chosen


def _code(path: str, text: str) -> set[tuple[str, str]]:
    return {(each.short_name, each.code_in(text)) for each in definitions(path, text)}


def _stem(path: str) -> str:
    return PurePosixPath(path).stem
