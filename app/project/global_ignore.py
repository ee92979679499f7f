"""Finds the user's own ignore list, which git applies in every repository."""

import os
import subprocess
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

_SECONDS = 5


def global_ignore_file(top: Path, git_folder: Path) -> Path:
    """What `core.excludesFile` names, or git's default. Git is asked again only when its settings change."""
    home = Path(os.environ.get("HOME") or Path.home())
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "git")
    users = os.environ.get("GIT_CONFIG_GLOBAL") or home / ".gitconfig"
    configured = _ask_git(top, tuple(map(_stamp, (users, folder / "config", git_folder / "config"))))
    file = folder / "ignore" if configured is None else top / configured
    # A manager of dotfiles makes the file a link.
    return Path(os.path.realpath(file)) if os.path.islink(file) else file  # noqa: PTH114


def _stamp(file: str | Path) -> tuple[object, ...]:
    with suppress(OSError, ValueError):
        status = Path(file).stat()
        return file, status.st_mtime_ns, status.st_size
    return (file,)


@lru_cache(maxsize=64)
def _ask_git(top: Path, stamps: tuple[object, ...]) -> str | None:
    """Only git knows all its files of settings and what they include. `stamps` is part of the cache's key."""
    command = ["git", "-C", str(top), "config", "--null", "--path", "--get", "core.excludesFile"]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return os.fsdecode(done.stdout.rstrip(b"\0")) if done.returncode == 0 else None
