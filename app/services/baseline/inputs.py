"""What a check's result depends on: the project's files, the installed packages, and the variables."""

import hashlib
import os
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ... import __version__
from ...core.scope import current_scope
from ...core.settings import Settings
from ...project import ignore
from ...project.shell.environment import command_environment, withheld_variables
from ...project.shell.network import Access
from ...project.tracer import files as all_files
from ...project.workspace.fingerprint import MOST_FILES, file_digest
from ...project.workspace.touched import skipped_folders
from ...schemas.checks import Check

_MOST_HASHED_BYTES = 2_000_000
_NO_INPUTS = (".git", ".idea", "chroma_db")
_SCRATCH_SUFFIXES = (".log", ".swp")
"""Of ignored files that a server or an editor writes all the time."""
_SETTINGS = {"sandbox", "check_timeout"}
_SHELL_VARIABLES = {"_", "OLDPWD", "PWD", "SHLVL"}
_NODE_INSTALL_RECORDS = (".package-lock.json", ".modules.yaml", ".yarn-state.yml", ".yarn-integrity")


@dataclass(frozen=True)
class Inputs:
    """A workspace's files at one moment."""

    root: Path
    files: dict[str, str]
    """A digest of each file. Of an ignored or a large file, its size and time."""
    is_complete: bool

    def differ_only_in(self, other: "Inputs", paths: Collection[str]) -> bool:
        return all(path in paths for path, _ in self.files.items() ^ other.files.items())

    def key(self, check: Check, settings: Settings) -> str | None:
        """Equal keys mean equal results. None where some input cannot be seen."""
        if not self.is_complete:
            return None
        folder = self.root / check.folder
        variables = command_environment(self.root, folder, check.environment) | withheld_variables()
        parts = (
            __version__,
            check.model_dump_json(),
            settings.model_dump_json(include=_SETTINGS),
            sorted(set(Access(current_scope().check_hosts).rules(self.root, settings).allowed)),
            sorted(self.files.items()),
            sorted(each for each in variables.items() if each[0] not in _SHELL_VARIABLES),
            [(str(place), _stamp(place)) for place in _installed(folder, variables["PATH"])],
        )
        return hashlib.sha256(ascii(parts).encode()).hexdigest()


def read_inputs(root: Path) -> Inputs:
    visible = set(islice(ignore.walk(root), MOST_FILES))
    entries = list(islice(all_files.walk(str(root), [*_NO_INPUTS, *skipped_folders(root)]), 2 * MOST_FILES))
    files = {
        path: _content(entry.path) if path in visible else _stamp(entry.path)
        for path, entry in entries
        if path in visible or not (entry.is_dir(follow_symlinks=False) or path.endswith(_SCRATCH_SUFFIXES))
    }
    links = (root / path for path, entry in entries if entry.is_symlink() and entry.is_dir())
    has_code_elsewhere = _is_part_of_a_repository(root) or any(_leads_out(root, link) for link in links)
    return Inputs(root, files, is_complete=len(entries) < 2 * MOST_FILES and not has_code_elsewhere)


def _is_part_of_a_repository(root: Path) -> bool:
    return not (root / ".git").exists() and any((folder / ".git").exists() for folder in root.parents)


def _leads_out(root: Path, link: Path) -> bool:
    return not link.resolve().is_relative_to(root)


def _content(file: str) -> str:
    """Undo gives a file a new time, so only its content shows that it is the same again."""
    info = all_files.status(file)
    if info is None or info.st_size > _MOST_HASHED_BYTES:
        return _stamp(file)
    return f"{info.st_mode}:{file_digest(file, info)}"


def _stamp(place: Path | str) -> str:
    try:
        info = os.stat(place)  # noqa: PTH116 - making a Path would take longer than the call
    except OSError:
        return ""
    return f"{info.st_mode}:{info.st_size}:{info.st_mtime_ns}"


def _installed(folder: Path, search_path: str) -> Iterator[Path]:
    """The places whose time changes when a program or a package is installed, upgraded or removed."""
    programs = [Path(entry) for entry in search_path.split(os.pathsep)]
    yield from programs
    for prefix in (Path(sys.prefix), *(each.parent for each in programs)):
        yield from sorted(prefix.glob("lib/python*/*-packages"))
        yield prefix / "Lib" / "site-packages"
    for modules in (each / "node_modules" for each in (folder, *folder.parents)):
        yield from sorted(modules.glob("[!.]*"))
        yield from (modules / name for name in _NODE_INSTALL_RECORDS)
