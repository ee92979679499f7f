"""The parts of a git repository that a command may write, and those that it may not."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .interface import GitPlaces


def git_places(root: Path) -> GitPlaces:
    git = (root / ".git").resolve()
    if git.is_file():
        return GitPlaces(controls=[git])
    if not (git.is_dir() and git.is_relative_to(root)):
        return GitPlaces()
    with suppress(OSError):
        (git / "hooks").mkdir(exist_ok=True)
    return GitPlaces([git], list(_controls(git)))


def _controls(git: Path) -> Iterator[Path]:
    for repository in (git, *git.glob("modules/*")):
        for name in ("hooks", "config", "config.worktree"):
            yield (repository / name).resolve()
