"""Tells a change's tests from its code, so that the new tests can run beside the old code."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ...project.documents import is_document
from ...project.ignore import is_test_path
from ...project.syntax import parse, same_code, text_of
from ...project.workspace import FileChange, Workspace

_RUST_TEST = re.compile(r"#\[(cfg\((all\()?test\b|(\w+::)?test\b)")


@contextmanager
def on_old_code_with_new_tests(workspace: Workspace, changes: Sequence[FileChange]) -> Iterator[bool]:
    """Yields False if the user's edit keeps some of the new code in place."""
    tests = [change.path for change in changes if is_test_path(change.path)]
    with workspace.old_code(keep=tests) as is_whole:
        for change in changes:
            if not is_test_path(change.path) and changes_tests(change):
                old_code, new_tests = _rust_parts(change.before)[0], _rust_parts(change.after)[1]
                workspace.stand_in(change.path, f"{old_code}\n{new_tests}")
        yield is_whole


def changes_tests(change: FileChange) -> bool:
    """Rust keeps unit tests in the file that they test."""
    if not change.path.endswith(".rs") or is_test_path(change.path):
        return is_test_path(change.path)
    before, after = change.parts
    return _rust_parts(before)[1] != _rust_parts(after)[1]


def changes_code(change: FileChange) -> bool:
    """Whether the change could make a test pass."""
    if is_test_path(change.path) or is_document(change.path):
        return False
    before, after = change.parts
    if change.path.endswith(".rs"):
        before, after = _rust_parts(before)[0], _rust_parts(after)[0]
    elif change.before is None or change.after is None:
        return True
    return not same_code(change.path, before, after)


def _rust_parts(text: str | None) -> tuple[str, str]:
    """A file's code, and the items that only its tests compile."""
    code: list[str] = []
    tests: list[str] = []
    heading: list[str] = []
    for node in parse("rust", text or "").root_node.children:
        heading.append(text_of(node))
        if node.type not in ("attribute_item", "line_comment", "block_comment"):
            (tests if any(map(_RUST_TEST.match, heading)) else code).extend(heading)
            heading = []
    return "\n".join([*code, *heading]), "\n".join(tests)
