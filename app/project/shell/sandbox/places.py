"""The files and folders that every sandbox treats specially."""

import atexit
import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ....core.paths import own_folders
from ..environment import private_cache
from .interface import Layout, Link
from .repository import git_places, with_packages_top
from .toolchains import needed_paths

_SHARED = ("/tmp", "/var/tmp", "/run")
_CREDENTIALS = (
    *(".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", ".netrc", ".git-credentials", ".pypirc"),
    *(".config/gcloud", ".config/gh", ".cargo/credentials.toml", ".password-store", "Library/Keychains"),
)
_CACHE_VARIABLES = ("GOCACHE", "npm_config_cache", "PIP_CACHE_DIR", "CCACHE_DIR")
_HOME_VARIABLES = {"XDG_CACHE_HOME": ".cache", "GRADLE_USER_HOME": ".gradle"}
_OFFLINE = {"CARGO_NET_OFFLINE": "true", "npm_config_fetch_retries": "0", "pnpm_config_fetch_retries": "0"}

_temporary: dict[Path, Path] = {}
"""By workspace."""


def layout_for(
    command: str,
    root: Path,
    variables: Mapping[str, str],
    *,
    overlay: bool,
    link: Link,
    is_install: bool = False,
) -> Layout:
    ours, cache = _our_folders(root), private_cache(root)
    named = [Path.home().joinpath(name).resolve() for name in _CREDENTIALS]
    credentials = list(filter(os.path.exists, named))
    readable = [
        place
        for place in needed_paths(command, root, variables, [*shared_folders(), ours[-1]])
        if not any(place.is_relative_to(private) for private in (*ours[:-1], cache, *credentials))
    ]
    hidden = [place for place in (*ours, *credentials) if place != root]
    git = git_places(root, command)
    git = with_packages_top(git, root) if is_install and not overlay else git
    return Layout(root, cache, hidden, readable, overlay, link, git)


def cache_variables(root: Path) -> dict[str, str]:
    """Points tools at the private cache, and tells them not to wait for the network."""
    # These folders hold the user's downloads, so one is replaced only if it does not exist.
    absent = [
        name
        for name, usual in _HOME_VARIABLES.items()
        if not Path(os.environ.get(name) or Path.home() / usual).exists()
    ]
    caches = {name: str(private_cache(root) / name.lower()) for name in (*_CACHE_VARIABLES, *absent)}
    return caches | _OFFLINE


def shared_folders() -> list[Path]:
    """Where other programs keep their temporary files and sockets."""
    return [Path(name).resolve() for name in _SHARED if Path(name).is_dir()]


def private_temp(root: Path) -> Path:
    """A stand-in for an empty /tmp. It is not in the cache, since a socket's path must be short."""
    if root not in _temporary or not _temporary[root].is_dir():
        folder = tempfile.TemporaryDirectory(prefix="mini-cursor-", ignore_cleanup_errors=True)
        atexit.register(folder.cleanup)
        _temporary[root] = Path(folder.name).resolve()
    return _temporary[root]


def _our_folders(root: Path) -> list[Path]:
    """Settings, state and, last, the cache."""
    folders = own_folders()
    for place in folders:
        # Inside the workspace, a command could otherwise create it and grant itself permissions.
        if place.is_relative_to(root):
            with suppress(OSError):
                place.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folders
