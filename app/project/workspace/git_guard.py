"""Puts back git's hooks and config, and the pointers to them. Not every sandbox can keep them read-only."""

import json
import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..git_layout import controls, own_repository, parsed_config
from . import disk
from .disk import Transition, Version
from .journal import Journal
from .paths import folders_of
from .writer import Writer

Originals = Mapping[str, Version | None]
"""The earlier versions of the files that changed."""

_HOOK = re.compile(r"\.git(/modules/.+)?/hooks/[^/]*")


@dataclass(frozen=True)
class Guarded:
    """The repository as it was before a command, which may change the pointers. Paths start at the root."""

    folder: str = ".git"
    """Holds the objects and refs."""
    top: str = "."
    controls: list[str] = field(default_factory=list)

    @classmethod
    def find(cls, root: Path) -> "Guarded":
        repository = own_repository(root)
        if repository is None:
            return cls()
        places = (repository.common, repository.top, *controls(repository, root))
        folder, top, *others = (Path(os.path.relpath(place, root)).as_posix() for place in places)
        return cls(folder, top, others)

    @classmethod
    def load(cls, trace: Path) -> "Guarded":
        with suppress(OSError, ValueError, TypeError):  # An earlier release kept none.
            return cls(**json.loads(trace.with_suffix(".json").read_bytes()))
        return cls()

    def save(self, trace: Path) -> None:
        trace.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        trace.with_suffix(".json").write_text(json.dumps(asdict(self)))

    def git_folder_of(self, path: str) -> str:
        """The git folder, of any repository, that holds a file. Empty if none does."""
        if path.startswith(f"{self.folder}/"):
            return self.folder
        return next((each for each in reversed(folders_of(path)) if f"/{each}".endswith("/.git")), "")


def put_back_controls(journal: Journal, guarded: Guarded, originals: Originals) -> bool:
    """Git would later run what these files name, outside the sandbox. Returns whether any had changed."""
    changed = {path: old for path, old in originals.items() if _is_control(journal.root, guarded, path)}
    changed = {path: old for path, old in changed.items() if not _sets_only_branches(journal, path, old)}
    # What is new goes first: it may be a link or a folder that stands where the old files were.
    has_removed = put_back(journal, {path: None for path, old in changed.items() if not old})
    for file in (journal.root / path for path, old in changed.items() if old):
        if file.is_dir() and not file.is_symlink():
            shutil.rmtree(file)
    return put_back(journal, changed) or has_removed


def _is_control(root: Path, guarded: Guarded, path: str) -> bool:
    if path.endswith(".sample"):
        return False
    # The controls of a worktree or a submodule that was removed go with it.
    holders = (each for each in (path, *folders_of(path)) if each in guarded.controls)
    is_listed = any(os.path.lexists((root / each).parent) for each in holders)
    return is_listed or path == ".git" or bool(_HOOK.fullmatch(path))


def _sets_only_branches(journal: Journal, path: str, old: Version | None) -> bool:
    """Whether a config has changed only as it does when a branch is made, renamed or deleted."""
    file = journal.root / path
    if not (old and file.name == "config" and file.is_file() and not file.is_symlink()):
        return False
    before, after = parsed_config(journal.load(old)), parsed_config(file.read_bytes())
    others = [[pair for pair in each if not pair[0].startswith("branch.")] for each in (before, after)]
    if not after or others[0] != others[1]:
        return False
    remotes = [
        name[len("remote.") : -len(".url")] for name, _ in before if re.fullmatch(r"remote\..+\.url", name)
    ]
    known = {(name.rpartition(".")[2], value) for name, value in before if name.startswith("branch.")}
    known |= {("remote", remote) for remote in (".", *remotes)}
    settings = ((name.rpartition(".")[2], value) for name, value in after if name.startswith("branch."))
    return all(key in ("merge", "rebase") or (key, value) in known for key, value in settings)


def put_back(journal: Journal, versions: Originals) -> bool:
    root = journal.root
    moves = [Transition(path, disk.version(root, path), version) for path, version in versions.items()]
    moves = [move for move in moves if move.before != move.after]
    possible = [move for move in moves if move.before or not disk.is_obstructed(root, move.path, set())]
    Writer(root, journal, ()).carry_out(possible)
    return bool(possible)
