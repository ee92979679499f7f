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
from ..ignore import scan
from ..workspace.paths import folders_of
from .environment import private_cache
from .process import CommandResult, run_command
from .sandbox import can_overlay

MAX_FILES = 20_000
MAX_BYTES = 200_000_000


def run_discarding_writes(command: str, root: Path, settings: Settings, **options: Any) -> CommandResult:
    """In an overlay where the sandbox can mount one, and else in a copy. `options` go to `run_command`."""
    if can_overlay(root, settings):
        return run_command(command, root, settings, overlay=True, **options)
    copy = private_cache(root).with_suffix(".scratch")
    shutil.rmtree(copy, ignore_errors=True)
    try:
        _copy_project(root, copy)
        # The sandbox keeps a folder that a variable names readable, and the copy links to the project.
        variables = {"MINI_CURSOR_PROJECT_ROOT": str(root), "GIT_CEILING_DIRECTORIES": str(copy.parent)}
        command = _redirected(command, root, copy)
        ran = run_command(command, copy, settings, variables=variables, **options)
    except OSError as error:
        raise ToolError(f"Cannot copy the project to try a command: {error}. Put it in the plan.") from error
    finally:
        shutil.rmtree(copy, ignore_errors=True)
    return replace(ran, output=ran.output.replace(str(copy), str(root)))


def _redirected(text: str, root: Path, copy: Path) -> str:
    """`text` with the project's absolute path changed to the copy's."""
    return re.sub(rf"(?<![\w.-]){re.escape(str(root))}(?![\w.-])", lambda _: str(copy), text)


def _copy_project(root: Path, copy: Path) -> None:
    """Copies each folder that holds a visible file. Of ignored folders, only dependencies are linked."""
    visible = list(islice(scan(root), MAX_FILES + 1))
    if len(visible) > MAX_FILES or sum(entry.stat().st_size for _, entry in visible) > MAX_BYTES:
        raise ToolError("This project is too large to try a command on a copy of it. Put it in the plan.")
    for folder in sorted({".", *(folder for path, _ in visible for folder in folders_of(path))}):
        (copy / folder).mkdir(parents=True, exist_ok=True, mode=0o700)
        for source in (root / folder).iterdir():
            target = copy / folder / source.name
            if source.is_symlink():
                target.symlink_to(_redirected(str(source.readlink()), root, copy))
            else:
                _copy_entry(source, target)


def _copy_entry(source: Path, target: Path) -> None:
    if source.is_file() and source.name != ".git":
        if source.stat().st_size <= MAX_BYTES:
            shutil.copy2(source, target)
    elif source.name == ".git" and source.is_dir():
        shutil.copytree(
            source, target, symlinks=True, ignore=shutil.ignore_patterns("objects", "lfs", "*.ipc")
        )
        (target / "objects/info").mkdir(parents=True)
        (target / "objects/info/alternates").write_bytes(os.fsencode(source / "objects"))
    elif source.name == "node_modules":
        _link_packages(source, target)
    elif os.path.isfile(source / "pyvenv.cfg"):  # noqa: PTH113
        target.symlink_to(source)


def _link_packages(source: Path, target: Path) -> None:
    """One link for each, so that a package which the command adds or removes changes only the copy."""
    target.mkdir(exist_ok=True)
    for package in filter(Path.is_dir, source.iterdir()):
        if package.name.startswith("@"):
            _link_packages(package, target / package.name)
        else:
            (target / package.name).symlink_to(package)
