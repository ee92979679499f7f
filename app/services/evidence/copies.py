"""A test file that holds its own copy of the code tests the copy, and so vouches for nothing."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...project.ignore import is_test_path
from ...project.syntax import Definition, definitions, language_of
from ...project.workspace import FileChange


class Copy(NamedTuple):
    definition: Definition
    """In the test file."""
    home: str
    """The changed source file that defines the same name."""


def copies_in(path: str, before: str, after: str, changes: Sequence[FileChange]) -> Iterator[Copy]:
    """The definitions that an edit adds to a test file, and that a changed source file has too."""
    if not is_test_path(path):
        return
    homes = {
        each.name: change.path
        for change in changes
        if not is_test_path(change.path) and language_of(change.path) == language_of(path)
        for each in definitions(change.path, change.after or "")
    }
    wanted = homes.keys() - {"main", *(each.name for each in definitions(path, before))}
    for each in definitions(path, after):
        is_new = not each.depth and each.kind in ("function", "class") and each.name in wanted
        if is_new and "fixture" not in each.code_in(after).partition("\n")[0]:
            yield Copy(each, homes[each.name])
