"""A scratch clone: checked before use, reset for each run, and put back at the end."""

import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

INSTALLED = (".venv", "node_modules")
"""Folders that the project's tests need, whether or not the project ignores them."""
INDEX = "chroma_db"
"""Our search index. It stays from one commit to the next, as it does in a user's project."""


class UnusableClone(Exception):
    """The person must pick another folder, or clean this one."""


def git_bytes(folder: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=True).stdout


def git(folder: Path, *arguments: str) -> str:
    return git_bytes(folder, *arguments).decode(errors="replace").rstrip("\n")


@dataclass(frozen=True)
class Clone:
    folder: Path
    start: str
    """The branch that was checked out, or the commit if HEAD was detached."""
    ignored: tuple[str, ...]
    """Paths that git ignored at the start. An older .gitignore may not name them, and they must survive."""
    built: tuple[str, ...] = ()
    """Folders of build output, which each reset removes."""

    @classmethod
    def open(cls, folder: Path, built: tuple[str, ...] = ()) -> "Clone":
        folder = folder.resolve()
        _require_repository(folder)
        _require_clean(folder)
        start = git(folder, "branch", "--show-current") or git(folder, "rev-parse", "HEAD")
        ignored = git(folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        return cls(folder, start, tuple(path for path in ignored.split("\0") if path), built)

    def reset(self, revision: str) -> None:
        git(self.folder, "checkout", "--quiet", "--force", revision, "--")
        kept = [*INSTALLED, INDEX, *map(_exact_pattern, self.ignored)]
        git(self.folder, "clean", "--quiet", "--force", "-d", *(f"--exclude={each}" for each in kept))
        for name in self.built:
            shutil.rmtree(self.folder / name, ignore_errors=True)

    def write(self, files: Mapping[str, str | None]) -> None:
        for path, text in files.items():
            file = self.folder / path
            if text is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(text.encode())

    @contextmanager
    def restored_afterwards(self) -> Iterator[None]:
        try:
            yield
        finally:
            self.reset(self.start)


def _require_repository(folder: Path) -> None:
    if not (folder / ".git").exists():
        raise UnusableClone(f"{folder} is not the top folder of a git repository. Give a scratch clone.")
    try:
        git(folder, "rev-parse", "--verify", "HEAD")
    except subprocess.CalledProcessError as error:
        reason = error.stderr.decode(errors="replace").strip()
        raise UnusableClone(f"Git finds no commit in {folder} ({reason}). Give a scratch clone.") from error


def _require_clean(folder: Path) -> None:
    harmless = {f"?? {name}/" for name in (*INSTALLED, INDEX)}
    status = git(folder, "status", "--porcelain", "--untracked-files=normal").splitlines()
    changes = [line for line in status if line not in harmless]
    if changes:
        raise UnusableClone(
            f"{folder} has uncommitted work, which the replay would destroy. "
            "Commit or stash it, or give a scratch clone.\n" + "\n".join(changes[:10])
        )


def _exact_pattern(path: str) -> str:
    return "/" + re.sub(r"([\\*?\[ ])", r"\\\1", path)
