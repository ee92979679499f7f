"""Files that run code or steer us without being asked: CI, hooks, `.env`, `AGENTS.md` and added tools."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ...core.paths import hooks_file, prompt_folders
from ...core.secrets import is_source
from ..git_layout import hooks_folder, nearest_repository
from .paths import folders_of

_NAMES = re.compile(
    r"""(^|/)(
        \.(github/(workflows|actions)|(gitea|forgejo)/workflows|gitlab|circleci|buildkite|woodpecker|ci)/.*
      | \.(husky|githooks|hooks|agents)/.*
      | (\.(gitlab-ci|travis|drone|cirrus|woodpecker)|\.?appveyor|(azure|bitbucket)-pipelines)\.ya?ml
      | (\.pre-commit-config|\.?lefthook)\.ya?ml
      | \.mcp\.json | \.cursor/mcp\.json | \.mini-cursor/.*
      | jenkinsfile | (agents|claude)\.md | \.envrc | \.env(\.(?!example$|sample$|template$)[^/]*)?
    )$""",
    re.VERBOSE | re.IGNORECASE,
)
PROJECT_HOOKS = ".mini-cursor/hooks.json"
_SHELL_SCRIPTS = ("", ".sh", ".bash", ".zsh", ".ps1", ".bat", ".cmd")
_PARENTS = (".github", ".gitea", ".forgejo", ".cursor")
"""Folders that hold protected files among others."""


def has_protected_name(path: str) -> bool:
    return bool(_NAMES.search(path))


def protected(root: Path, paths: Iterable[str]) -> dict[str, str]:
    """Those of `paths` that are protected, each with the name that makes it so: its own, or a link's."""
    paths = list(paths)
    names = [*protected_entries(root, {folder for path in paths for folder in folders_of(path)})]
    names += _git_hooks(root) + _users_links(root)
    names += named_scripts(root, ".mcp.json", ".cursor/mcp.json", PROJECT_HOOKS, hooks_file())
    targets = {name: Path(os.path.realpath(root / name)) for name in names}
    found = {}
    for path in paths:
        real = Path(os.path.realpath(root / path))
        others = (name for name, target in targets.items() if _leads_to(target, real))
        if name := (path if has_protected_name(path) else next(others, None)):
            found[path] = name
    return found


def protected_in(root: Path, command: str) -> dict[str, str]:
    """The same, for the paths that a command's words name."""
    paths = []
    for word in re.findall(r"[\w./*-]+", command):
        word = word.removeprefix("./")
        is_glob = "*" in word and not word.startswith("/") and "**" not in word and ".." not in word
        matches = [each.relative_to(root).as_posix() for each in root.glob(word)] if is_glob else []
        # As in a shell, a glob finds hidden files only if it says so.
        paths += [each for each in matches if word.startswith(".") or not each.startswith(".")] or [word]
    return protected(root, paths)


def protected_entries(root: Path, folders: Iterable[str] = ()) -> Iterator[str]:
    """What has a protected name, in the top folder and in `folders`, whether it is ignored or not."""
    for folder in dict.fromkeys(["", *_PARENTS, *folders]):
        for path in _entries(root, folder):
            if has_protected_name(f"{path}/") and (root / path).is_dir():
                yield path
                yield from (each.relative_to(root).as_posix() for each in (root / path).rglob("*"))
            elif has_protected_name(path):
                yield path


def _entries(root: Path, folder: str) -> list[str]:
    with suppress(OSError, ValueError):
        if (root / folder).resolve().is_relative_to(root):
            return [Path(folder, each.name).as_posix() for each in (root / folder).iterdir()]
    return []


def _git_hooks(root: Path) -> list[str]:
    """A hook is often a link to a script of the project's, or lies in a folder that git is pointed at."""
    hooks = _entries(root, ".git/hooks")
    if repository := nearest_repository(root):
        hooks.append(os.path.relpath(hooks_folder(repository), root))
    return [hook for hook in hooks if not root.is_relative_to(os.path.realpath(root / hook))]


def _users_links(root: Path) -> list[str]:
    """The user's own hooks, settings and skills are often links into a repository of dotfiles."""
    patterns, folders = ("*", "*/*", "skills/*/*"), prompt_folders()
    entries = [each for folder in folders for pattern in patterns for each in folder.glob(pattern)]
    links = map(str, filter(os.path.islink, [*folders, *entries]))
    return [link for link in links if not root.is_relative_to(os.path.realpath(link))]


def named_scripts(root: Path, *files: str | Path) -> list[str]:
    """The project's scripts that these files of MCP servers or hooks name. They run with no sandbox."""
    words = []
    for name in files:
        with suppress(OSError):
            # Without its zero bytes, UTF-16 reads as ASCII.
            text = (root / name).read_text("utf-8", errors="replace").replace("\0", "")
            words += re.findall(r"[\w./-]+", re.sub(r"\$\w+|\\[nt]", " ", text))
    paths = (word.removeprefix(f"{root}/").lstrip("/") for word in words)
    scripts = (path for path in paths if is_source(path) or Path(path).suffix in _SHELL_SCRIPTS)
    return [path for path in scripts if os.path.isfile(root / path)]  # noqa: PTH113


def _leads_to(target: Path, real: Path) -> bool:
    with suppress(OSError):
        return real.is_relative_to(target) or real.samefile(target)
    return False
