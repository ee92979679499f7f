"""The changes in a git working tree, read without running anything that the repository configures."""

import os
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from ..core.errors import SetupError, ToolError
from .git_process import run_git
from .ignore import is_ignored, is_secret, is_test_path
from .workspace import disk, protected
from .workspace.change import FileChange, compare

MAX_FILES = 2000
_HEADS = ("HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")


def changes_since(root: Path, ref: str = "") -> list[FileChange]:
    """From where `ref` and HEAD parted, or from HEAD, to the files on disk. New files count too."""
    if run_git(root, "rev-parse", "--git-dir") is None:
        raise SetupError("This folder is not in a git repository, so there is no diff to review.")
    base = _base(root, ref)
    pairs = list(_tracked(root, base)) if base else []
    listed = _names(
        run_git(root, "ls-files", "-z", "--others", "--exclude-standard", *([] if base else ["--cached"]))
    )
    pairs += [("", path) for path in listed if is_secret(path) or not is_ignored(root, path)]
    if len(pairs) > MAX_FILES:
        raise SetupError(
            f"{len(pairs):,} files differ, and a review takes {MAX_FILES:,}. Name a nearer commit."
        )
    return [_change(root, base, old, new) for old, new in sorted(pairs, key=lambda pair: pair[1])]


def head_state(root: Path) -> tuple[bytes | None, ...]:
    """A value that a commit, a merge, a rebase or a checkout of another commit changes."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)
    if not (top and shutil.which("git")):
        return ()
    heads = run_git(root, "cat-file", "--batch-check=%(objectname)", text="\n".join(_HEADS)) or b""
    # A squash merge moves no head, and leaves only its message.
    return (*heads.splitlines(), b"squashed" * (_own_folder(top) / "SQUASH_MSG").is_file())


def _own_folder(top: Path) -> Path:
    """In a linked worktree or a submodule, `.git` is a file that names it."""
    folder = top / ".git"
    return (
        top / os.fsdecode(folder.read_bytes()).removeprefix("gitdir:").strip() if folder.is_file() else folder
    )


def uncommitted(root: Path, paths: Collection[str]) -> list[str]:
    """Those of `paths` that are not on disk as HEAD has them. Ignored files count too."""
    if not (base := _base(root, "")):
        return list(paths)
    clean = set(_names(run_git(root, "ls-files", "-z"))) - {new for _, new in _tracked(root, base)}
    changes = (_change(root, base, path, path) for path in paths if path not in clean)
    return [change.path for change in changes if change.before != change.after]


def newly_committed(root: Path) -> list[str]:
    """The tests and protected files to which a plain commit, as HEAD's last move, gave a text new to git."""
    last_move = run_git(root, "reflog", "-1", "--format=%gs") or b""
    if not last_move.startswith((b"commit:", b"commit (amend):", b"commit (initial):")):
        return []
    options = ("--root", "-r", "-z", "--name-only", "--relative", "--no-commit-id")
    paths = _names(run_git(root, "diff-tree", *options, "HEAD"))
    guarded = {*protected(root, paths), *filter(is_test_path, paths)}
    return [path for path in sorted(guarded) if not _is_in_another_commit(root, path)]


def _is_in_another_commit(root: Path, path: str) -> bool:
    found = run_git(root, "rev-list", "--all", "--full-history", "--", path) or b""
    head = _base(root, "")
    others = (commit for commit in found.decode().split() if commit != head)
    text = run_git(root, "rev-parse", "--verify", "--quiet", f"HEAD:./{path}")
    return any(
        run_git(root, "rev-parse", "--verify", "--quiet", f"{each}:./{path}") == text for each in others
    )


def _base(root: Path, ref: str) -> str:
    """Empty before the first commit."""
    found = run_git(
        root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref or 'HEAD'}^{{commit}}"
    )
    if ref and not found:
        raise SetupError(f"git knows no commit or branch called {ref}.")
    commit = (found or b"").decode().strip()
    return (run_git(root, "merge-base", commit, "HEAD") or b"").decode().strip() or commit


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


def _change(root: Path, base: str, old: str, new: str) -> FileChange:
    try:
        content = disk.read(root, new)
    except ToolError:  # Such as a file that is too large. It is treated as a binary one.
        return FileChange(new, "", "", "")
    before = run_git(root, "cat-file", "blob", f"{base}:./{old}") if old else None
    return compare(root, new, before, content.data if content else None)


def _names(listed: bytes | None) -> list[str]:
    return [os.fsdecode(name) for name in (listed or b"").split(b"\0") if name]
