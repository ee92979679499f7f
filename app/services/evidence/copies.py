"""A test file that holds its own copy of the code tests the copy, and so vouches for nothing."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...project.ignore import is_test_path
from ...project.syntax import Definition, definitions, definitions_named, language_of
from ...project.workspace import FileChange, changed_parts


class Copy(NamedTuple):
    definition: Definition
    """In the test file."""
    home: str
    """The changed source file that defines the same name."""


def copies_in(path: str, before: str, after: str, changes: Sequence[FileChange]) -> Iterator[Copy]:
    """The definitions that an edit adds to a test file, and that a changed source file has too."""
    if not is_test_path(path):
        return
    written = definitions(path, changed_parts(path, before, after)[1])
    names = {each.name for each in written if not each.depth} - {"main"}
    names -= {each.name for each in definitions_named(path, before, names)}
    homes = {
        each.name: change.path
        for change in changes
        if not is_test_path(change.path) and language_of(change.path) == language_of(path)
        for each in definitions_named(change.path, change.after or "", names)
    }
    for each in written:
        is_new = not each.depth and each.kind in ("function", "class") and each.name in homes
        if is_new and "fixture" not in each.code_in(after).partition("\n")[0]:
            yield Copy(each, homes[each.name])
