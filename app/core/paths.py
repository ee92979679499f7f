"""Where our own files live. Nothing here creates a folder."""

import hashlib
import os
from pathlib import Path

import platformdirs

from .errors import SetupError

_NAME = "mini-cursor"


def _folder(kind: str, default: Path) -> Path:
    home = os.environ.get("MINI_CURSOR_HOME")
    return Path(home).expanduser().absolute() / kind if home else default


def config_file() -> Path:
    return _folder("config", platformdirs.user_config_path(_NAME, appauthor=False)) / "config.toml"


def servers_file() -> Path:
    return config_file().with_name("mcp.json")


def hooks_file() -> Path:
    return config_file().with_name("hooks.json")


def tools_dir() -> Path:
    return config_file().with_name("tools")


def prompt_folders() -> list[Path]:
    """Where the user keeps skills and commands: beside those of other agents, and beside the config."""
    return [Path.home() / ".agents", config_file().parent]


def state_dir() -> Path:
    return _folder("state", platformdirs.user_state_path(_NAME, appauthor=False))


def cache_dir() -> Path:
    return _folder("cache", system_cache_dir())


def system_cache_dir() -> Path:
    """Where the cache is without MINI_CURSOR_HOME."""
    return platformdirs.user_cache_path(_NAME, appauthor=False)


def own_folders() -> list[Path]:
    """Settings, state and, last, the cache, with links resolved."""
    return [folder.resolve() for folder in (config_file().parent, state_dir(), cache_dir())]


def holds_home(root: Path) -> bool:
    """The home folder, a folder above it and a drive's root are no projects."""
    return Path.home().resolve().is_relative_to(root) or root.parent == root


def workspace_root(folder: str | Path) -> Path:
    root = Path(folder).expanduser().resolve()
    if not root.is_dir():
        raise SetupError(f"{folder} is not a folder.")
    return root


def workspace_state_dir(root: Path) -> Path:
    """The folder for what we keep about one workspace. `root` is absolute and resolved."""
    digest = hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
    return state_dir() / "workspaces" / digest
