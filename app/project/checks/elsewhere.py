"""Tests that a change might break, and that its checks did not run."""

from collections.abc import Sequence
from pathlib import Path

from ...core.paths import holds_home
from ...core.tokens import listed
from ...schemas.checks import Check
from .detect import is_project, subproject_checks

_TEST_PLACES = ("tests", "test", "__tests__", "spec", "go.work")


def tests_elsewhere(root: Path, ran: Sequence[Check]) -> list[str]:
    """The suites that did not run, each as a line for the receipt."""
    gaps = []
    tests = [check for check in ran if check.kind == "test"]
    if not any(check.trusted for check in tests):  # The user's own command is taken to cover the workspace.
        labels = [check.label() for check in subproject_checks(root) if _is_apart(check, tests)]
        gaps += [f"the tests of this workspace's other projects: {listed(labels)}"] if labels else []
    if above := next((each for each in _outer_folders(root) if _has_tests(each, root)), None):
        gaps.append(f"the tests in {above}, which is above this workspace")
    return gaps


def _is_apart(check: Check, ran: Sequence[Check]) -> bool:
    """A runner reaches the projects below its folder, but for Go's, which stops at each module."""
    reaching = [each.folder for each in ran if _program(each) == _program(check)]
    if check.command.startswith("go "):
        return check.kind == "test" and check.folder not in reaching
    return check.kind == "test" and not any(Path(check.folder).is_relative_to(each) for each in reaching)


def _program(check: Check) -> str:
    return next((word for word in check.command.split() if "=" not in word), "")


def _outer_folders(root: Path) -> list[Path]:
    """Up to the top of the repository or, outside one, to the nearest project."""
    folders = [folder for folder in (root, *root.parents) if not holds_home(folder)]
    tops = [each for each in folders if (each / ".git").exists()] or list(filter(is_project, folders))
    return folders[1 : folders.index(tops[0]) + 1] if tops else []


def _has_tests(folder: Path, root: Path) -> bool:
    places = [*(folder / name for name in _TEST_PLACES), *folder.glob("test_*.py")]
    return any(place.exists() and not root.is_relative_to(place) for place in places)
