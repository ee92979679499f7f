"""Puts back what a command destroyed of the project's git repository. Its ordinary git work stays."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from ..git_process import run_git
from . import disk
from .disk import Content, Transition, Version
from .journal import Journal
from .writer import Writer

Originals = Mapping[str, Version | None]
"""The earlier versions of the files that changed."""

_REPOSITORY = re.compile(
    r"\.git(/modules/.+?)?(?=/(HEAD|index|config|packed-refs|(objects|refs|logs|lfs|info|worktrees)/.*)$)"
)
_OBJECT = re.compile(r"objects/([0-9a-f]{2}/[0-9a-f]+|pack/(pack|loose)-.*|info/alternates)|lfs/objects/.*")
_HOOK = re.compile(r"\.git(/modules/.+)?/hooks/[^/]*(?<!\.sample)")
_CONFIG = re.compile(r"\.git(/modules/.+)?/config(\.worktree)?")
_NAMED_REF = re.compile(r"refs/(heads|tags)/.*(?<!\.lock)")
_ID = "[0-9a-f]{40,64}"
_VITAL = ("HEAD", "index", "config", "info/exclude", "logs/HEAD")
_STASH_FILES = ("logs/refs/stash", "refs/stash")


def is_in_git_folder(path: str) -> bool:
    return "/.git/" in f"/{path}"


def for_undo(root: Path, originals: Originals) -> set[str]:
    """The files of any repository that undo may bring back: lost objects, and all of a removed repository.

    Undo moves no ref and removes nothing there, since the user may have committed on top of it.
    """
    chosen = set()
    for path in (path for path, old in originals.items() if old and is_in_git_folder(path)):
        above, _, name = f"/{path}".partition("/.git/")
        place = root / above.lstrip("/") / ".git"
        is_removed = not ((place / "HEAD").exists() and (place / "refs").exists())
        if is_removed or _OBJECT.search(name):
            chosen.add(path)
    return chosen


def put_back_hooks(journal: Journal, originals: Originals) -> bool:
    """Git would later run what these files name, outside the sandbox. Not every sandbox can guard them."""
    hooks = [path for path in originals if _HOOK.fullmatch(path)]
    configs = [path for path in originals if _CONFIG.fullmatch(path) and originals[path]]
    return _put_back(journal, {path: originals[path] for path in (*hooks, *configs)})


def put_back_history(journal: Journal, originals: Originals, may_drop_stashes: bool) -> bool:
    """Returns whether anything had been lost."""
    was_damaged = False
    for folder, files in _repositories(originals):
        repository = _Repository(journal, folder, files)
        was_damaged |= repository.put_back_files()
        if shutil.which("git"):
            was_damaged |= repository.put_back_refs()
            was_damaged |= not may_drop_stashes and repository.put_back_stashes()
    return was_damaged


def _repositories(originals: Originals) -> Iterator[tuple[str, dict[str, Version]]]:
    """The project's own and its submodules', each with the files that it had, by their paths in it."""
    for folder in sorted({found[0] for path in originals if (found := _REPOSITORY.match(path))}):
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
        if is_wrecked or (shutil.which("git") and self._git("rev-parse", "--git-dir") is None):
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
        pointers = [name for name in self._files if re.fullmatch(r"worktrees/[^/]+/gitdir", name)]
        lost = [name for name in pointers if self._is_gone(name) and Path(self._text(name).strip()).exists()]
        folders = tuple(name.removesuffix("gitdir") for name in lost)
        return [name for name in self._files if name.startswith(folders)]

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

    def put_back_stashes(self) -> bool:
        commits = re.findall(rf"(?m)^{_ID} ({_ID})", self._text(_STASH_FILES[0]))
        if not (commits and self._is_unreachable(commits, "--reflog")):
            return False
        newest = self._journal.store(Content(f"{commits[-1]}\n".encode()))
        return self._put_back(dict(zip(_STASH_FILES, (self._files[_STASH_FILES[0]], newest), strict=True)))

    def _is_unreachable(self, commits: list[str], *more: str) -> bool:
        return self._git("rev-list", "--max-count=1", *commits, "--not", "--all", *more) != b""

    def _is_gone(self, name: str) -> bool:
        return not (self._place / name).exists()

    def _text(self, name: str) -> str:
        return os.fsdecode(self._journal.load(self._files[name]) if name in self._files else b"")

    def _git(self, *arguments: str, text: str = "") -> bytes | None:
        return run_git(self._journal.root, f"--git-dir={self._place}", *arguments, text=text)

    def _put_back(self, versions: Mapping[str, Version]) -> bool:
        return _put_back(self._journal, {f"{self._folder}/{name}": each for name, each in versions.items()})


def _put_back(journal: Journal, versions: Originals) -> bool:
    root = journal.root
    moves = [Transition(path, disk.version(root, path), version) for path, version in versions.items()]
    moves = [move for move in moves if move.before != move.after]
    possible = [move for move in moves if move.before or not disk.is_obstructed(root, move.path, set())]
    Writer(root, journal, ()).carry_out(possible)
    return bool(possible)
