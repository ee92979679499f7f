"""The parts of a git repository that a command may write, and those that it may not."""

import os
from contextlib import suppress
from pathlib import Path

from ....core.errors import ToolError
from ...git_layout import Repository, controls, hooks_outside, own_repository
from ...git_process import object_id, run_git
from ..environment import packages_top
from ..git_lines import GitLine, git_line
from .interface import GitPlaces


def git_places(root: Path, command: str) -> GitPlaces:
    """Raises ToolError for a line whose git command would be left half done."""
    repository = own_repository(root)
    if repository is None:
        return GitPlaces(controls=[root / ".git"] if (root / ".git").is_file() else [])
    line, is_subfolder = git_line(command), repository.top != root
    _require_own_line(line, is_subfolder)
    checks_out = any(call.checks_out for call in line.calls)
    # Git moves HEAD even if it cannot write the files. With its folder read-only, it stops before it starts.
    if is_subfolder and (not line.calls or (checks_out and _changes_hooks(repository, root, line))):
        return GitPlaces()
    with suppress(OSError):
        (repository.common / "hooks").mkdir(exist_ok=True)
    folders, kept = [repository.common], _kept(repository, root, line)
    if is_subfolder and checks_out:
        folders.append(repository.top)
    elif is_subfolder and repository.common in repository.top.parents:
        kept.append(repository.top)
    writable = (root, *folders)
    return GitPlaces(folders, [place for place in kept if any(map(place.is_relative_to, writable))])


def require_whole(root: Path, command: str) -> None:
    """Raises the ToolError that `git_places` would, so that the user is not asked about the line first."""
    line = git_line(command)
    if line.calls and (repository := own_repository(root)):
        _require_own_line(line, repository.top != root)


def with_packages_top(places: GitPlaces, root: Path) -> GitPlaces:
    """An install in one package of a monorepo writes the lock file and the packages at its top."""
    if (top := packages_top(root)) == root:
        return places
    repository = own_repository(root)
    kept = [top / ".git", *(controls(repository, root) if repository else ())]
    kept = [place.resolve() for place in kept if place.is_relative_to(top) and place not in places.folders]
    return GitPlaces([*places.folders, top], [*places.controls, *kept])


def _require_own_line(line: GitLine, is_subfolder: bool) -> None:
    for call in () if line.is_only_git else line.calls:
        if call.configures or (is_subfolder and call.checks_out):
            written = "git's config" if call.configures else "files outside the workspace"
            raise ToolError(
                f"Nothing was run. `git {call.text.strip()}` may write {written}, which only a line of plain "
                "git commands may do. Run it in a call of its own, with no redirection and no other program."
            )


def _kept(repository: Repository, root: Path, line: GitLine) -> list[Path]:
    """The places that stay read-only. A config that git may write is examined when the command ends."""
    kept = controls(repository, root)
    calls = line.calls if line.is_only_git else []
    if any(call.may_configure for call in calls):
        kept = [place for place in kept if place.name != "config"]
    if any(call.text.startswith(("worktree remove ", "worktree prune ")) for call in calls):
        kept = [place for place in kept if place.name not in (".git", "commondir", "gitdir")]
    return [Path(os.path.realpath(place)) for place in kept]


def _changes_hooks(repository: Repository, root: Path, line: GitLine) -> bool:
    """Whether a commit that the line names has other hooks than HEAD, in a tracked folder such as .husky."""
    hooks = [str(place) for place in hooks_outside(repository, root) if repository.top in place.parents]
    words = [word.text for call in line.calls if call.checks_out for word in call.words[1:]]
    names = ["@{-1}" if word == "-" else word for word in words if word == "-" or not word.startswith("-")]
    commits = [*names, *(f"origin/{name}" for name in names if not object_id(root, name))] if hooks else []
    return any(run_git(repository.top, "diff-tree", "-r", "HEAD", each, "--", *hooks) for each in commits)
