"""Runs a command so that it sees the project, and whatever it writes there is thrown away."""

import os
import re
import shutil
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from ...core.errors import ToolError
from ...core.settings import Settings
from ..git_layout import own_repository
from ..git_process import git_output, run_git
from ..ignore import scan
from ..workspace.paths import folders_of
from .environment import private_cache
from .process import CommandResult, run_command
from .sandbox import can_overlay

MAX_FILES = 20_000
MAX_BYTES = 200_000_000
_SHARED = ("config", "refs", "packed-refs", "reftable", "logs", "info", "hooks", "shallow")
_PER_WORKTREE = ("index", "sharedindex", "config.worktree", "logs", "MERGE_", "rebase-", "sequencer")
"""How the names begin that a work tree keeps in its own git folder, beside its heads."""


def run_discarding_writes(command: str, root: Path, settings: Settings, **options: Any) -> CommandResult:
    """Uses an overlay if the sandbox can mount one, and else a copy. `options` go to `run_command`."""
    if can_overlay(root, settings):
        # An overlay is a file system of its own, where git would stop looking for the repository's top.
        variables = {"GIT_DISCOVERY_ACROSS_FILESYSTEM": "1"}
        return run_command(command, root, settings, variables=variables, overlay=True, **options)
    return _run_in_copy(command, root, settings, options)


def _run_in_copy(command: str, root: Path, settings: Settings, options: dict[str, Any]) -> CommandResult:
    repository = own_repository(root)
    top = repository.top if repository else root
    scratch, folder = private_cache(root).with_suffix(".scratch"), root.relative_to(top).as_posix()
    copy = scratch / folder
    # The sandbox keeps a folder that a variable names readable, and the copy links to the project.
    variables = {"MINI_CURSOR_PROJECT_ROOT": str(top), "GIT_CEILING_DIRECTORIES": str(scratch.parent)}
    variables |= {"MINI_CURSOR_GIT_ROOT": str(repository.common)} if repository else {}
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        _copy_project(root, copy, levels_above=len(root.relative_to(top).parts))
        if top != root:
            _hide_the_rest_from_git(copy)
        command = _redirected(command, root, copy)
        ran = run_command(command, scratch, settings, folder=folder, variables=variables, **options)
    except OSError as error:
        raise ToolError(f"Cannot copy the project to try a command: {error}. Put it in the plan.") from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return replace(ran, output=ran.output.replace(str(scratch), str(top)))


def _redirected(text: str, root: Path, copy: Path) -> str:
    """`text` with the project's absolute path changed to the copy's."""
    return re.sub(rf"(?<![\w.-]){re.escape(str(root))}(?![\w.-])", lambda _: str(copy), text)


def _copy_project(root: Path, copy: Path, levels_above: int) -> None:
    """Copies each folder that holds or leads to a visible file. Of ignored ones, dependencies are linked.

    With no sandbox, a command can still write through those links.
    """
    visible = list(islice(scan(root), MAX_FILES + 1))
    if len(visible) > MAX_FILES or sum(entry.stat().st_size for _, entry in visible) > MAX_BYTES:
        raise ToolError("This project is too large to try a command on a copy of it. Put it in the plan.")
    inner = sorted({folder for path, _ in visible for folder in folders_of(path)})
    for folder in (".", *inner, *("../" * level for level in range(1, levels_above + 1))):
        (copy / folder).mkdir(parents=True, exist_ok=True, mode=0o700)
        for source in (root / folder).resolve().iterdir():
            target = (copy / folder).resolve() / source.name
            if source.name == ".git":
                _copy_repository(source.parent, target)
            elif source.is_symlink():
                target.symlink_to(_redirected(str(source.readlink()), root, copy))
            else:
                _copy_entry(source, target)


def _copy_entry(source: Path, target: Path) -> None:
    if source.is_file():
        if source.stat().st_size <= MAX_BYTES:
            shutil.copy2(source, target)
    elif source.name == "node_modules":
        _link_packages(source, target)
    elif os.path.isfile(source / "pyvenv.cfg"):  # noqa: PTH113
        target.symlink_to(source)


def _copy_repository(top: Path, target: Path) -> None:
    """The copy is a plain repository that borrows the objects, even of a linked worktree or a submodule."""
    repository = own_repository(top)
    if repository is None:
        return
    sources = [repository.common / name for name in _SHARED]
    sources += [each for each in repository.folder.iterdir() if each.name.startswith(_PER_WORKTREE)]
    sources += repository.folder.glob("*HEAD")
    (target / "objects/info").mkdir(parents=True)
    (target / "objects/info/alternates").write_bytes(os.fsencode(repository.common / "objects"))
    for source in sources:
        if source.is_dir():
            shutil.copytree(source, target / source.name, symlinks=True, dirs_exist_ok=True)
        elif source.is_file():
            shutil.copy2(source, target / source.name)
    for name in ("config", "config.worktree"):
        with (target / name).open("a") as config:
            config.write("\n[core]\nbare = false\nworktree = ..\n")


def _hide_the_rest_from_git(copy: Path) -> None:
    """The files outside the workspace were not copied, and git would list them as deleted."""
    if shutil.which("git"):
        others = git_output(copy, "ls-files", "-z", "--", ":/", ":(exclude).")
        no_hooks = ("-c", f"core.hooksPath={os.devnull}")
        run_git(copy, *no_hooks, "update-index", "--skip-worktree", "-z", "--stdin", text=others)


def _link_packages(source: Path, target: Path) -> None:
    """Links each package, so that one which the command adds or removes changes only the copy."""
    target.mkdir(exist_ok=True)
    for package in filter(Path.is_dir, source.iterdir()):
        if package.name.startswith("@"):
            _link_packages(package, target / package.name)
        else:
            (target / package.name).symlink_to(package)
