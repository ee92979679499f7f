"""The changes in a git working tree, read without running anything that the repository configures."""

import os
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from ..core.errors import SetupError, ToolError
from .git_layout import nearest_repository, repository_at, submodules_in
from .git_process import git_output, object_id, run_git
from .ignore import is_ignored, is_secret, is_test_path
from .workspace import disk, protected
from .workspace.change import FileChange, compare
from .workspace.paths import is_outside

MAX_FILES = 2000
_HEADS = ("HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")


def changes_since(root: Path, ref: str = "") -> list[FileChange]:
    """From where `ref` and HEAD parted, or from HEAD, to the files on disk. New files count too."""
    if run_git(root, "rev-parse", "--git-dir") is None:
        raise SetupError("This folder is not in a git repository, so there is no diff to review.")
    bases = {root: _base(root, ref)}
    for place in submodules_in(root):
        parent = home_of(root, place)
        recorded = recorded_commit(parent, place, bases.get(parent, ""))
        is_there = recorded and run_git(place, "cat-file", "-e", recorded) is not None
        bases[place] = recorded if is_there else _base(place, "")
    found = [(place, old, new) for place, base in bases.items() for old, new in _differing(place, base)]
    if len(found) > MAX_FILES:
        raise SetupError(
            f"{len(found):,} files differ, and a review takes {MAX_FILES:,}. Name a nearer commit."
        )
    changes = (_change(root, place, bases[place], old, new) for place, old, new in found)
    return sorted(changes, key=lambda change: change.path)


def _differing(place: Path, base: str) -> list[tuple[str, str]]:
    pairs = list(_tracked(place, base)) if base else []
    wanted = ["--others"] if base else ["--others", "--cached"]
    listed = _names(run_git(place, "ls-files", "-z", "--exclude-standard", *wanted))
    return pairs + [("", path) for path in listed if is_secret(path) or not is_ignored(place, path)]


def home_of(root: Path, file: Path) -> Path:
    """The folder in which git must run for a file: the top of its submodule, or else `root`."""
    inner = (folder for folder in file.parents if root in folder.parents)
    return next((folder for folder in inner if (folder / ".git").exists()), root)


def by_home(root: Path, paths: Collection[str]) -> dict[Path, list[str]]:
    """The paths of each repository, as git there names them."""
    homes: dict[Path, list[str]] = {}
    for file in (root / path for path in paths):
        home = home_of(root, file)
        homes.setdefault(home, []).append(file.relative_to(home).as_posix())
    return homes


def recorded_commit(parent: Path, submodule: Path, commit: str = "HEAD") -> str:
    """The submodule's commit that `commit` of its parent names. Empty if it names none."""
    return object_id(parent, f"{commit}:./{submodule.relative_to(parent).as_posix()}")


def is_as_recorded(parent: Path, submodule: Path) -> bool:
    return bool(commit := _base(submodule, "")) and commit == recorded_commit(parent, submodule)


def head_state(root: Path) -> tuple[bytes | None, ...]:
    """A value that a commit, a merge, a rebase or a checkout changes, in a submodule too."""
    repository = nearest_repository(root)
    if not (repository and shutil.which("git")):
        return ()
    state: list[bytes] = []
    for each in (repository, *map(repository_at, submodules_in(root))):
        heads = run_git(each.top, "cat-file", "--batch-check=%(objectname)", text="\n".join(_HEADS)) or b""
        # A squash merge moves no head, and leaves only its message.
        state += [*heads.splitlines(), b"squashed" * (each.folder / "SQUASH_MSG").is_file()]
    return tuple(state)


def uncommitted(root: Path, paths: Collection[str]) -> list[str]:
    """The paths whose content on disk differs from HEAD's. Ignored files count too."""
    found = []
    for home, names in by_home(root, [path for path in paths if not is_outside(path)]).items():
        base = _base(home, "")
        tracked = set(_names(run_git(home, "ls-files", "-z")))
        clean = tracked - {new for _, new in _tracked(home, base)} if base else set()
        changes = (_change(root, home, base, name, name) for name in names if name not in clean)
        found += [change.path for change in changes if not base or change.before != change.after]
    return found


def newly_committed(root: Path) -> list[str]:
    """If HEAD last moved by a commit: its tests and protected files whose text no other commit has."""
    last_move = git_output(root, "reflog", "-1", "--format=%gs")
    if not last_move.startswith(("commit:", "commit (amend):", "commit (initial):")):
        return []
    options = ("--root", "-r", "-z", "--name-only", "--relative", "--no-commit-id")
    paths = _names(run_git(root, "diff-tree", *options, "HEAD"))
    guarded = {*protected(root, paths), *filter(is_test_path, paths)}
    return [path for path in sorted(guarded) if not _is_in_another_commit(root, path)]


def _is_in_another_commit(root: Path, path: str) -> bool:
    commits = git_output(root, "rev-list", "--all", "--full-history", "--", path).split()
    head, blob = _base(root, ""), object_id(root, f"HEAD:./{path}")
    return any(object_id(root, f"{commit}:./{path}") == blob for commit in commits if commit != head)


def _base(root: Path, ref: str) -> str:
    """The commit at which `ref` and HEAD parted. Empty before the first commit."""
    commit = object_id(root, f"{ref or 'HEAD'}^{{commit}}")
    if ref and not commit:
        raise SetupError(f"git knows no commit or branch called {ref}.")
    return git_output(root, "merge-base", commit, "HEAD").strip() or commit


def _tracked(root: Path, base: str) -> Iterator[tuple[str, str]]:
    """Each file's old and new name."""
    # To see whether a file has changed, git would pass it through the filters that the repository names.
    filters = _names(run_git(root, "config", "-z", "--name-only", "--get-regexp", r"^filter\."))
    off = [word for name in filters for word in ("-c", f"{name}={'false' * name.endswith('.required')}")]
    options = ("--name-status", "-z", "--relative", "--find-renames", "--ignore-submodules")
    listed = run_git(root, *off, "-c", "diff.autoRefreshIndex=false", "diff", *options, base, "--")
    if listed is None:
        raise SetupError("git could not compare the files. `git status` may say why.")
    words = iter(_names(listed))
    for status in words:
        old = next(words)
        yield "" if status == "A" else old, next(words) if status[0] in "RC" else old


def _change(root: Path, home: Path, base: str, old: str, new: str) -> FileChange:
    """`old` and `new` are paths from `home`, where git runs."""
    path = (home / new).relative_to(root).as_posix()
    try:
        content = disk.read(root, path)
    except ToolError:  # Such as a file that is too large. It is treated as a binary one.
        return FileChange(path, "", "", "")
    before = run_git(home, "cat-file", "blob", f"{base}:./{old}") if old else None
    return compare(root, path, before, content.data if content else None)


def _names(listed: bytes | None) -> list[str]:
    return [os.fsdecode(name) for name in (listed or b"").split(b"\0") if name]
