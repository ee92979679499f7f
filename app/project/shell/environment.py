"""The environment of a command: the project's own tools, no secrets, and nothing that waits."""

import os
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from ...core.config import VARIABLES
from ...core.errors import StorageError
from ...core.paths import cache_dir, holds_home, system_cache_dir, workspace_state_dir
from ...core.secret_settings import is_plain, is_secret_name, secrets_of_variable
from ..contents import read_bytes
from . import system

# Variables that would make a command do something other than what its text says.
_SURPRISING = re.compile(
    r"BASH_ENV|BASH_FUNC_.*|BASHOPTS|SHELLOPTS|ENV|CDPATH|GLOBIGNORE|GREP_OPTIONS|RIPGREP_CONFIG_PATH"
    r"|POSIXLY_CORRECT|GIT_(DIR|WORK_TREE|INDEX_FILE|EXTERNAL_DIFF)|PYTEST_(CURRENT_TEST|XDIST_.*)"
    r"|NODE_TEST_CONTEXT|FORCE_COLOR|PYTHONDONTWRITEBYTECODE"
)
_UNATTENDED = {
    system.MARKER: "1",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "EDITOR": "false",
    "VISUAL": "false",
    "GIT_EDITOR": "true",  # Git keeps the message that it offers, as `rebase --continue` needs.
    "GIT_SEQUENCE_EDITOR": "false",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PYTHONUNBUFFERED": "1",
    "PYTHONIOENCODING": "utf-8",
    "NoDefaultCurrentDirectoryInExePath": "1",
}
_NO_GIT_GC = "'gc.auto=0' 'maintenance.auto=false'"
"""Git's own tidying would be killed halfway, and what it had removed would be put back."""
_LOGIN = re.compile(r"://[^\s/:@]*:[^\s/]*@")
_CLOCK_SLACK_SECONDS = 2
_WORKSPACE_MARKS = {
    "pnpm-workspace.yaml": b"",
    "go.work": b"",
    "package.json": b'"workspaces"',
    "pyproject.toml": b"[tool.uv.workspace]",
    "Cargo.toml": b"[workspace]",
}
"""A file that holds this text makes its folder the top of several packages."""


def command_environment(root: Path, folder: Path, pinned: str | None = None) -> dict[str, str]:
    cleaned = ((name, _without_secrets(name, value)) for name, value in _exported().items())
    variables = {name: value for name, value in cleaned if value is not None}
    if _is_ours(variables.get("VIRTUAL_ENV", "")):
        del variables["VIRTUAL_ENV"]
    first = [place / "node_modules" / ".bin" for place in places_around(root, folder)]
    if environment := project_environment(root, folder, pinned):
        variables["VIRTUAL_ENV"] = str(environment)
        variables.pop("PYTHONHOME", None)
        first.insert(0, system.programs_folder(environment))
    inherited = [
        entry
        for entry in os.get_exec_path()
        if Path(entry).is_absolute() and not _is_ours(str(Path(entry).parent))
    ]
    variables["PATH"] = os.pathsep.join([*(str(entry) for entry in first if entry.is_dir()), *inherited])
    variables["GIT_CONFIG_PARAMETERS"] = f"{variables.get('GIT_CONFIG_PARAMETERS', '')} {_NO_GIT_GC}".strip()
    return variables | _UNATTENDED | {"PYTHONPYCACHEPREFIX": str(private_cache(root) / "python")}


def withheld_variables() -> dict[str, str]:
    """The user's secret variables. Only their own commands and the checks that they allowed get them."""
    return {name: value for name, value in _exported().items() if _without_secrets(name, value) != value}


def _exported() -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if not (name in VARIABLES or name.startswith("MINI_CURSOR_") or _SURPRISING.fullmatch(name))
    }


def _without_secrets(name: str, value: str) -> str | None:
    """An address loses only its login: without a private index, an installer would use the public one."""
    value = _LOGIN.sub("://", value)
    is_secret = (is_secret_name(name) and not is_plain(value)) or secrets_of_variable(name, value)
    return None if is_secret else value


def find_program(name: str, root: Path, folder: Path) -> str | None:
    return shutil.which(name, path=command_environment(root, folder)["PATH"])


def has_program(name: str, root: Path, folder: Path) -> bool:
    """Whether the program is on PATH, at a path from `folder`, or in a package that only Yarn can start."""
    if _yarn_has(name, root, folder):
        return True
    return find_program(str(folder / name) if "/" in name else name, root, folder) is not None


def has_project_program(name: str, root: Path, folder: Path) -> bool:
    """Whether a Node package of the project has this name, or brings a program of this name."""
    places = (
        place / "node_modules" / inner for place in places_around(root, folder) for inner in (".bin", "")
    )
    return any(os.path.lexists(place / name) for place in places) or _yarn_has(name, root, folder)


def _yarn_has(name: str, root: Path, folder: Path) -> bool:
    package = {"tsc": "typescript", "biome": "@biomejs/biome"}.get(name, name)
    places = places_around(root, folder) if yarn_launcher(root, folder) else []
    return any(f'"{package}"'.encode() in read_bytes(place / "package.json") for place in places)


def yarn_launcher(root: Path, folder: Path) -> tuple[str, ...]:
    """With Plug'n'Play there is no `node_modules`, and only Yarn finds the packages."""
    is_pnp = any((place / ".pnp.cjs").exists() for place in places_around(root, folder))
    return ("yarn", "exec") if is_pnp else ()


def places_around(root: Path, folder: Path) -> list[Path]:
    """`folder` and its parents, up to the top of the repository or else of the package workspace."""
    return up_to(outer_top(root), folder)


def outer_top(root: Path) -> Path:
    places = [place for place in (root, *root.parents) if not holds_home(place)]
    for place in places:
        if os.path.lexists(place / ".git"):
            return place
    return next(filter(_joins_packages, places), root)


def packages_top(root: Path) -> Path:
    """The top of the package workspace that `root` is in, which holds the lock file and the packages."""
    return next(filter(_joins_packages, places_around(root, root)), root)


def _joins_packages(place: Path) -> bool:
    marks = ((place / name, text) for name, text in _WORKSPACE_MARKS.items())
    return any(os.path.isfile(file) and text in read_bytes(file) for file, text in marks)  # noqa: PTH113


def up_to(root: Path, folder: Path) -> list[Path]:
    """`folder` and its parents inside the workspace, nearest first."""
    return [place for place in (folder, *folder.parents) if place.is_relative_to(root)]


def project_environment(root: Path, folder: Path, pinned: str | None = None) -> Path | None:
    """The nearest virtual environment of any name; one of the usual names wins. `pinned` is a check's own."""
    if pinned is not None:
        return Path(os.path.normpath(root / pinned)) if pinned else None
    for place in places_around(root, folder):
        with suppress(OSError):
            for child in (place / ".venv", place / "venv", *sorted(place.iterdir())):
                if os.path.isfile(child / "pyvenv.cfg") and system.interpreter(child).exists():  # noqa: PTH113
                    return child
        if os.path.lexists(place / "uv.lock"):
            break  # An environment further up is another project's.
    return None


def private_cache(root: Path) -> Path:
    """Where the tools of one workspace keep what they can rebuild."""
    caches = cache_dir().resolve()
    if os.pathsep in str(caches):
        # Folders in here go on PYTHONPATH, which would split such a name.
        caches = system_cache_dir().resolve()
    return caches / "commands" / workspace_state_dir(root).name


def bytecode_folder(root: Path, sources: Path) -> Path:
    return private_cache(root) / "python" / sources.relative_to(sources.anchor)


def prepare_cache(root: Path) -> None:
    try:
        private_cache(root).mkdir(parents=True, exist_ok=True, mode=0o700)
        _drop_doubtful_bytecode(root)
    except OSError as error:
        raise StorageError(f"Cannot write {private_cache(root)}: {error.strerror}.") from error


def _drop_doubtful_bytecode(root: Path) -> None:
    """Python trusts bytecode whose source has the same size and second, so a quick edit would go unseen."""
    mirror = bytecode_folder(root, root)
    if not mirror.resolve().is_relative_to(private_cache(root).resolve()):
        return
    for place, folders, names in os.walk(mirror):
        folders[:] = [name for name in folders if name != "site-packages"]
        sources = root / Path(place).relative_to(mirror)
        for compiled in (Path(place, name) for name in names if name.endswith(".pyc")):
            if not _is_settled(sources / f"{compiled.name.partition('.')[0]}.py", compiled):
                compiled.unlink(missing_ok=True)


def _is_settled(source: Path, compiled: Path) -> bool:
    try:
        status = source.stat()
        return max(status.st_mtime, status.st_ctime) < compiled.stat().st_mtime - _CLOCK_SLACK_SECONDS
    except OSError:
        return False


def _is_ours(prefix: str) -> bool:
    in_environment = sys.prefix != sys.base_prefix
    return in_environment and bool(prefix) and os.path.realpath(prefix) == os.path.realpath(sys.prefix)
