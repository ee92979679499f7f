"""Finds the user's own ignore list, which git applies in every repository."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ..core.errors import SetupError
from .git_layout import Repository, users_configs
from .git_process import git_output


def global_ignore_file(repository: Repository) -> Path:
    """What `core.excludesFile` names, or git's default. Git is asked again only when its settings change."""
    in_xdg, in_home = users_configs()
    configured = _ask_git(repository.top, tuple(map(_stamp, (in_xdg, in_home, repository.common / "config"))))
    file = repository.top / configured.rstrip("\0") if configured else in_xdg.with_name("ignore")
    # A manager of dotfiles makes the file a link.
    return Path(os.path.realpath(file)) if os.path.islink(file) else file  # noqa: PTH114


def _stamp(file: Path) -> tuple[object, ...]:
    with suppress(OSError, ValueError):
        status = file.stat()
        return file, status.st_mtime_ns, status.st_size
    return (file,)


@lru_cache(maxsize=64)
def _ask_git(top: Path, stamps: tuple[object, ...]) -> str:
    """Only git knows all its files of settings and what they include. `stamps` is part of the cache's key."""
    with suppress(SetupError):
        return git_output(top, "config", "--null", "--path", "--get", "core.excludesFile")
    return ""
