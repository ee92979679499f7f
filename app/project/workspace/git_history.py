"""Puts back what a command destroyed of the project's git repository. Its ordinary git work stays."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from ..git_layout import work_tree_of
from ..git_process import run_git
from .disk import Content, Version
from .git_guard import Guarded, Originals, put_back
from .journal import Journal

_IN_REPOSITORY = (
    r"(/(worktrees/[^/]+/)?modules/.+?)?"
    r"(?=/(HEAD|index|config|packed-refs|(objects|refs|logs|lfs|info|worktrees(?!/[^/]+/modules/))/.*)$)"
)
_OBJECT = re.compile(r"objects/([0-9a-f]{2}/[0-9a-f]+|pack/(pack|loose)-.*|info/alternates)|lfs/objects/.*")
_NAMED_REF = re.compile(r"refs/(heads|tags)/.*(?<!\.lock)")
_ID = "[0-9a-f]{40,64}"
_VITAL = ("HEAD", "index", "config", "info/exclude", "logs/HEAD")
_STASH_FILES = ("logs/refs/stash", "refs/stash")


def for_undo(root: Path, guarded: Guarded, originals: Originals) -> set[str]:
    """The files of any repository that undo may bring back: lost objects, and all of a removed repository.

    Undo moves no ref and removes nothing there, since the user may have committed on top of it.
    """
    chosen = set()
    for path in (path for path, old in originals.items() if old):
        folder = guarded.git_folder_of(path)
        place, name = root / folder, path.removeprefix(f"{folder}/")
        is_removed = not ((place / "HEAD").exists() and (place / "refs").exists())
        if is_removed or _OBJECT.search(name):
            chosen.add(path)
    return chosen


def put_back_history(
    journal: Journal, guarded: Guarded, originals: Originals, may_drop_stashes: bool
) -> bool:
    """Returns whether anything had been lost."""
    was_damaged = False
    for folder, files in _repositories(guarded, originals):
        repository = _Repository(journal, folder, files)
        was_damaged |= repository.put_back_files()
        if shutil.which("git"):
            was_damaged |= repository.put_back_refs()
            was_damaged |= not may_drop_stashes and repository.put_back_stashes(guarded)
    return was_damaged


def _repositories(guarded: Guarded, originals: Originals) -> Iterator[tuple[str, dict[str, Version]]]:
    """The project's own and its submodules', each with the files that it had, by their paths in it."""
    pattern = re.compile(re.escape(guarded.folder) + _IN_REPOSITORY)
    for folder in sorted({found[0] for path in originals if (found := pattern.match(path))}):
        inside = (path for path in originals if path.startswith(f"{folder}/"))
        files = {path.removeprefix(f"{folder}/"): old for path in inside if (old := originals[path])}
        if files:
            yield folder, files


class _Repository:
    def __init__(self, journal: Journal, folder: str, files: dict[str, Version]) -> None:
        self._journal, self._folder, self._files = journal, folder, files
        self._place = journal.root / folder

    def put_back_files(self) -> bool:
        """Git itself never changes an object, and never leaves a repository without these other files."""
        vital = [name for name in _VITAL if name in self._files and self._is_gone(name)]
        is_wrecked = "HEAD" in vital or not (self._place / "refs").is_dir()
        if is_wrecked or not self._is_readable():
            for name in ("objects", "refs/heads", "refs/tags"):
                (self._place / name).mkdir(parents=True, exist_ok=True)
            return self._put_back(self._files)
        names = [*vital, *self._lost_objects(), *self._lost_worktrees()]
        if "logs/HEAD" in vital:
            names += [name for name in self._files if name.startswith("logs/") and self._is_gone(name)]
        return self._put_back({name: self._files[name] for name in names})

    def _lost_objects(self) -> list[str]:
        """With their indexes. Objects that git has only packed anew are not lost."""
        names = list(filter(_OBJECT.fullmatch, self._files))
        if not names or self._were_repacked(names):
            return []
        return [name for name in self._files if name.startswith(("objects/", "lfs/objects/"))]

    def _were_repacked(self, names: list[str]) -> bool:
        ids = []
        for name in names:
            if not (shutil.which("git") and self._is_gone(name)) or name.startswith(("lfs", "objects/info")):
                return False
            if name.endswith(".idx"):
                ids += re.findall(_ID, (self._git("show-index", text=self._text(name)) or b"").decode())
            elif not name.startswith("objects/pack/"):
                ids.append(name.removeprefix("objects/").replace("/", ""))
        found = self._git("cat-file", "--batch-check", text="\n".join(ids)) if ids else None
        return found is not None and b" missing" not in found

    def _lost_worktrees(self) -> list[str]:
        """The records of linked worktrees that still exist."""
        lost = []
        for folder in {found[0] for name in self._files if (found := re.match(r"worktrees/[^/]+/", name))}:
            pointer = self._text(f"{folder}gitdir").strip()
            if self._is_gone(f"{folder}gitdir"):
                is_lost = bool(pointer) and (self._place / folder / pointer).exists()
            else:
                is_lost = self._is_gone(f"{folder}index") or not self._is_readable(folder)
            lost += [name for name in self._files if is_lost and name.startswith(folder)]
        return lost

    def _is_readable(self, worktree: str = "") -> bool:
        place = self._place / worktree
        return not shutil.which("git") or bool(run_git(place, "--git-dir=.", "rev-parse", "--git-dir"))

    def put_back_refs(self) -> bool:
        """A branch or tag comes back if no other leads to its commit. If it only moved, a reflog will do."""
        packed = re.findall(rf"(?m)^({_ID}) (.*)$", self._text("packed-refs"))
        present = self._git("for-each-ref", "--format=%(refname)") if packed else None
        names = set((present or b"").decode(errors="surrogateescape").split())
        earlier = {name: commit for commit, name in packed if name not in names}
        earlier |= {name: self._text(name).strip() for name in self._files if _NAMED_REF.fullmatch(name)}
        lost = {}
        for name, commit in earlier.items():
            reflog = [] if self._is_gone(name) else ["--reflog"]
            is_ref = _NAMED_REF.fullmatch(name) and ".." not in name and re.fullmatch(_ID, commit)
            if is_ref and self._is_unreachable([commit], *reflog):
                lost[name] = self._journal.store(Content(f"{commit}\n".encode()))
        return self._put_back(lost)

    def put_back_stashes(self, guarded: Guarded) -> bool:
        commits = re.findall(rf"(?m)^{_ID} ({_ID})", self._text(_STASH_FILES[0]))
        dropped = [commit for commit in commits if self._is_unreachable([commit], "--reflog")]
        is_own = self._folder == guarded.folder
        top = self._journal.root / guarded.top if is_own else work_tree_of(self._place)
        if all(top and self._was_applied(commit, top) for commit in dropped):
            return False
        newest = self._journal.store(Content(f"{commits[-1]}\n".encode()))
        return self._put_back(dict(zip(_STASH_FILES, (self._files[_STASH_FILES[0]], newest), strict=True)))

    def _was_applied(self, stash: str, top: Path) -> bool:
        """Whether each file of a stash is on disk as it was stashed. Its third parent holds the new files."""
        changed = self._git("diff-tree", "-r", "-z", f"{stash}^", stash)
        untracked = self._git("diff-tree", "-r", "-z", "--root", "--no-commit-id", f"{stash}^3") or b""
        files = re.findall(rf"({_ID}) \w\0([^\0]+)\0", os.fsdecode((changed or b"") + untracked))
        kept = {str(top / path): blob for blob, path in files if blob.strip("0")}
        found = self._git("hash-object", "--no-filters", "--stdin-paths", text="\n".join(kept)) or b""
        return bool(files) and found.decode().split() == list(kept.values())

    def _is_unreachable(self, commits: list[str], *more: str) -> bool:
        return self._git("rev-list", "--max-count=1", *commits, "--not", "--all", *more) != b""

    def _is_gone(self, name: str) -> bool:
        return not (self._place / name).exists()

    def _text(self, name: str) -> str:
        return os.fsdecode(self._journal.load(self._files[name]) if name in self._files else b"")

    def _git(self, *arguments: str, text: str = "") -> bytes | None:
        return run_git(self._journal.root, f"--git-dir={self._place}", *arguments, text=text)

    def _put_back(self, versions: Mapping[str, Version]) -> bool:
        return put_back(self._journal, {f"{self._folder}/{name}": each for name, each in versions.items()})
