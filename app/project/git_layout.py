"""Where a workspace's git repository keeps its files, and which of them name programs that git runs."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ..core.paths import cache_dir, holds_home
from .contents import read_bytes
from .git_process import git_output

Config = tuple[tuple[str, str], ...]
_CONTROLS = ("hooks", "config", "config.worktree", "commondir", "gitdir")


@dataclass(frozen=True)
class Repository:
    top: Path
    """The top of the work tree."""
    folder: Path
    """Holds this work tree's HEAD and index."""
    common: Path
    """Holds the objects, refs, hooks and config. Only in a linked worktree does it differ from `folder`."""


def repository_at(top: Path) -> Repository:
    """In a linked worktree or a submodule, `.git` is a file that leads to the repository."""
    folder = _target(top / ".git") or Path(os.path.realpath(top / ".git"))
    return Repository(top, folder, _target(folder / "commondir") or folder)


def nearest_repository(root: Path) -> Repository | None:
    """The repository that git would use in `root`."""
    top = next((place for place in (root, *root.parents) if os.path.lexists(place / ".git")), None)
    return repository_at(top) if top else None


def own_repository(root: Path) -> Repository | None:
    """The nearest repository, if commands may write to it. One that holds the home folder does not count."""
    found = nearest_repository(root)
    if not (found and found.folder.is_dir() and _is_confirmed(found)):
        return None
    is_scratch_copy = root.is_relative_to(cache_dir().resolve())
    return None if found.top != root and (holds_home(found.top) or is_scratch_copy) else found


def folders_from_top(root: Path) -> list[Path]:
    """Each folder from the top of the project's repository down to `root`."""
    found = own_repository(root)
    return [
        place
        for place in (*reversed(root.parents), root)
        if place.is_relative_to(found.top if found else root)
    ]


def _is_confirmed(repository: Repository) -> bool:
    """A command can write a `.git` file, so a repository elsewhere must name this work tree too."""
    top, folder, common = repository.top, repository.folder, repository.common
    if folder != common:
        return folder.parent == common / "worktrees" and work_tree_of(folder) == top
    return folder.is_relative_to(top) or work_tree_of(folder) == top


def work_tree_of(folder: Path) -> Path | None:
    """The work tree that a git folder belongs to, by its own account."""
    if pointer := _target(folder / "gitdir"):
        return pointer.parent
    if named := _setting("core.worktree", folder / "config", folder / "config.worktree"):
        return Path(os.path.realpath(folder / named))
    return folder.parent if folder.name == ".git" else None


def submodules(top: Path) -> Iterator[Path]:
    """The tops of the submodules that are checked out, nested ones too."""
    for name, value in _config_in(top / ".gitmodules"):
        place = Path(os.path.realpath(top / value))
        if name.endswith(".path") and top in place.parents and (place / ".git").exists():
            yield place
            yield from submodules(place)


def submodules_in(root: Path) -> list[Path]:
    found = nearest_repository(root)
    return [place for place in submodules(found.top) if root in place.parents] if found else []


def controls(repository: Repository, root: Path) -> list[Path]:
    """Hooks, config and the pointers that lead git to them. Some do not exist, and must not be made."""
    embedded = [place / ".git" for place in submodules(repository.top) if (place / ".git").is_dir()]
    found = [repository.top / ".git"] if (repository.top / ".git").is_file() else []
    for folder in (each for start in (repository.common, *embedded) for each in _git_folders(start)):
        found += [folder / name for name in _CONTROLS]
        top = work_tree_of(folder)
        if top and (top / ".git").is_file():
            # People keep the worktrees of a bare repository inside its folder.
            is_neighbour = top != repository.top and repository.common in top.parents
            found.append(top if is_neighbour else top / ".git")
    found += hooks_outside(repository, root)
    return list(dict.fromkeys(found))


def hooks_folder(repository: Repository) -> Path:
    files = (*users_configs(), repository.common / "config", repository.folder / "config.worktree")
    named = os.path.expanduser(_setting("core.hookspath", *files))  # noqa: PTH111 - Path's own may raise
    return repository.top / named if named else repository.common / "hooks"


def hooks_outside(repository: Repository, root: Path) -> list[Path]:
    """Hooks kept in another place than `hooks`. Among the workspace's own files, they are protected files."""
    found = []
    for each in (repository, *map(repository_at, submodules(repository.top))):
        hooks = hooks_folder(each)
        if hooks != each.common / "hooks":
            found.append(hooks.parent if hooks.name == "_" else hooks)  # Husky's `_` runs the files above it.
        found += [hook for hook in hooks.glob("*") if hook.is_symlink()]
    places = (Path(os.path.realpath(each)) for each in found)
    return [
        place
        for place in places
        if root / ".git" in place.parents or not (place.is_relative_to(root) or root.is_relative_to(place))
    ]


@lru_cache(maxsize=256)
def parsed_config(text: bytes) -> Config:
    """Each setting's name and value. A text that git cannot read has none."""
    if not (text and shutil.which("git")):
        return ()
    listed = git_output(Path(os.sep), "config", "--file", "-", "--list", "-z", text=os.fsdecode(text))
    pairs = (entry.partition("\n") for entry in listed.split("\0") if entry)
    return tuple((name, value) for name, _, value in pairs)


def _git_folders(folder: Path) -> Iterator[Path]:
    """`folder`, and those of its linked worktrees and submodules. A submodule's name may hold slashes."""
    if is_git_folder := any((folder / name).is_file() for name in ("HEAD", "config", "commondir")):
        yield folder
    for pattern in ("worktrees/*", "modules/*") if is_git_folder else ("*",):
        for inner in folder.glob(pattern):
            if inner.is_dir() and not inner.is_symlink():
                yield from _git_folders(inner)


def users_configs() -> tuple[Path, Path]:
    """The user's two git config files: the one in the XDG folder, then `~/.gitconfig`."""
    home = Path(os.environ.get("HOME") or Path.home())
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    return folder / "git/config", Path(os.environ.get("GIT_CONFIG_GLOBAL") or home / ".gitconfig")


def _setting(name: str, *files: Path) -> str:
    return dict(pair for file in files for pair in _config_in(file)).get(name, "")


def _config_in(file: Path) -> Config:
    return parsed_config(read_bytes(file))


def _target(pointer: Path) -> Path | None:
    """What a `.git`, `commondir` or `gitdir` file names."""
    named = os.fsdecode(read_bytes(pointer)).removeprefix("gitdir:").strip()
    return Path(os.path.realpath(pointer.parent / named)) if named and "\0" not in named else None
