"""Where the sandbox keeps downloaded packages: in the workspace's private cache, never in the user's."""

import os
import re
import shutil
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import filterfalse
from pathlib import Path

from ..environment import private_cache


@dataclass(frozen=True)
class _Store:
    shared: Mapping[str, str] = field(default_factory=dict)
    """The variables of every command, once an install has made the store. `{}` is its folder."""
    installing: Mapping[str, str] = field(default_factory=dict)
    """The variables that only an install with this manager gets."""
    theirs: str = ""
    """The user's own store: the first of these places whose variable is set."""
    parts: tuple[str, ...] = ()
    """The files and folders of `theirs` that ours starts with."""
    inner: str = ""
    """Where in our store they go."""


_STORES = {
    "pnpm": _Store(
        {"PNPM_HOME": "{}", "pnpm_config_store_dir": "{}/store", "pnpm_config_cache_dir": "{}/cache"},
        # Up to version 10, pnpm reads only these. npm warns of them.
        installing={"npm_config_store_dir": "{}/store", "npm_config_cache_dir": "{}/cache"},
    ),
    "yarn": _Store(installing={"YARN_GLOBAL_FOLDER": "{}"}),
    "corepack": _Store(
        {"COREPACK_HOME": "{}"},
        theirs="$COREPACK_HOME $XDG_CACHE_HOME/node/corepack ~/.cache/node/corepack",
        parts=(".",),
    ),
    "bun": _Store(installing={"BUN_INSTALL_CACHE_DIR": "{}"}),
    "uv": _Store({"UV_CACHE_DIR": "{}/cache", "UV_TOOL_DIR": "{}/tools", "UV_LINK_MODE": "copy"}),
    "poetry lock": _Store(installing={"POETRY_CACHE_DIR": "{}", "POETRY_VIRTUALENVS_CREATE": "false"}),
    # The environment goes into the project, where the user's Poetry finds it too.
    "poetry": _Store(
        installing={
            "POETRY_CACHE_DIR": "{}",
            "POETRY_VIRTUALENVS_PATH": "{}/environments",
            "POETRY_VIRTUALENVS_CREATE": "true",
            "POETRY_VIRTUALENVS_IN_PROJECT": "true",
        }
    ),
    "cargo": _Store(
        {"CARGO_HOME": "{}"},
        theirs="$CARGO_HOME ~/.cargo",
        parts=("config.toml", "config", "registry/index", "registry/cache", "git/db"),
    ),
    "go": _Store(
        {"GOPATH": "{}", "GOMODCACHE": "{}/pkg/mod"},
        theirs="$GOMODCACHE $GOPATH/pkg/mod ~/go/pkg/mod",
        parts=("cache/download",),
        inner="pkg/mod",
    ),
    "maven": _Store(
        {"MAVEN_USER_HOME": "{}", "MAVEN_OPTS": "-Dmaven.repo.local={}/repository"},
        theirs="~/.m2",
        parts=("repository", "wrapper"),
    ),
}
_LINKED = re.compile(r"config(\.toml)?|(?!.*SNAPSHOT).*\.(crate|zip|ziphash|mod|jar|pom|sha1|pack|idx)")
"""A manager never rewrites these files, so a link to the user's does as well as a copy."""
_LEFT_OUT = re.compile(r"_remote\.repositories|resolver-status\.properties|.*\.(lastUpdated|lock)")

_filled: set[Path] = set()
"""The stores that this process has brought up to date with the user's."""


def store_variables(root: Path, managers: Collection[str]) -> dict[str, str]:
    """The variables for a sandboxed command. `managers` are those that it installs with."""
    found: dict[str, str] = {}
    for name, store in _STORES.items():
        folder = private_cache(root) / "stores" / name.split()[0]
        is_installing = name in managers
        if not (is_installing or folder.is_dir()):
            continue
        if is_installing or folder not in _filled:
            _fill(folder, store, private_cache(root))
        wanted = {**store.shared, **(store.installing if is_installing else {})}
        found |= {key: value.replace("{}", str(folder)) for key, value in wanted.items()}
    if "MAVEN_OPTS" in found:
        found["MAVEN_OPTS"] = f"{os.environ.get('MAVEN_OPTS', '')} {found['MAVEN_OPTS']}".strip()
    return found


def _fill(folder: Path, store: _Store, cache: Path) -> None:
    """Add what the user has downloaded."""
    _filled.add(folder)
    if not (_make(folder, cache) and store.parts):
        return
    places = (os.path.expandvars(name).split(os.pathsep)[0] for name in store.theirs.split())
    theirs = Path(next((place for place in places if "$" not in place), "")).expanduser()
    for part in store.parts:
        _drop_dead_links(folder / store.inner / part, cache)
        walk = os.walk(theirs / part) if (theirs / part).is_dir() else [(str(theirs), [], [part])]
        for place, _, names in walk:
            target = folder / store.inner / Path(place).relative_to(theirs)
            if names and _make(target, cache):
                _share(Path(place), target, names)


def _drop_dead_links(folder: Path, cache: Path) -> None:
    """The user's manager cleans its cache, and ours could not download a file onto a link to there."""
    if not _is_inside(folder, cache):
        return
    for place, _, names in os.walk(folder):
        for file in filterfalse(os.path.exists, (Path(place, name) for name in names)):
            with suppress(OSError):
                file.unlink()


def _is_inside(folder: Path, cache: Path) -> bool:
    """A command can put a link in the cache that leads out of it."""
    return Path(os.path.realpath(folder)).is_relative_to(cache)


def _make(folder: Path, cache: Path) -> bool:
    with suppress(OSError):
        if _is_inside(folder, cache):
            folder.mkdir(parents=True, exist_ok=True)
            return True
    return False


def _share(theirs: Path, ours: Path, names: Collection[str]) -> None:
    is_built_here = (theirs.parent / "maven-metadata-local.xml").exists()
    for name in filterfalse(_LEFT_OUT.fullmatch, names):
        source, target = theirs / name, ours / name
        with suppress(OSError):
            if _LINKED.fullmatch(name) and not is_built_here and source.exists():
                target.symlink_to(source)
            elif not os.path.lexists(target) or source.stat().st_mtime > target.lstat().st_mtime:
                target.unlink(missing_ok=True)
                shutil.copy2(source, target, follow_symlinks=False)
