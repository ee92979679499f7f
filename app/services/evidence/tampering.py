"""Whether a set of changes takes anything away from the tests."""

from collections.abc import Mapping, Sequence

from ...project.checks import weakened
from ...project.ignore import is_test_path
from ...project.workspace import FileChange


def weakenings(changes: Sequence[FileChange], renames: Mapping[str, str]) -> dict[str, str]:
    """Each path with its reason. A moved test file is left to the results, which show if it still runs."""
    moved = moves(changes)
    reasons = {
        change.path: weakened(change.path, change.before, change.after, renames)
        for change in changes
        if change.path not in {*moved, *moved.values()}
    }
    return {path: reason for path, reason in reasons.items() if reason}


def moves(changes: Sequence[FileChange]) -> dict[str, str]:
    """Old and new path of the test files that moved unchanged."""
    tests = [change for change in changes if is_test_path(change.path) and "conftest" not in change.path]
    made = {change.after: change.path for change in tests if change.before is None}
    return {
        change.path: made[change.before] for change in tests if change.after is None and change.before in made
    }


def renamed(test: str, changes: Sequence[FileChange], renames: Mapping[str, str]) -> str:
    """The id that a test has after these moves and renames."""
    path, *names = test.split("::")
    parts = [name.partition("[") for name in names]
    return "::".join(
        [moves(changes).get(path, path), *(renames.get(name, name) + "".join(rest) for name, *rest in parts)]
    )
