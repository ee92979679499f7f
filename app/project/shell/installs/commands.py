"""Which commands of a line download packages."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from ..environment import has_project_program
from ..parsing import Invocation, parse_script
from ..wrappers import unwrap


@dataclass(frozen=True)
class _Manager:
    downloads: str
    """A pattern for the first of the words that are no options."""
    valued: str
    """The options that take the next word as their value."""
    runs: str = "(?!)"
    """A pattern for the subcommands that start a package's program, and download it if it is absent."""


_NODE = (
    r"i|install|add|ci|up|update|upgrade|rm|remove|un|uninstall|dedupe|prune|create|init \S+|dlx"
    r"|view|info|show|outdated|search|audit"
)
_PYTHON = "-p --python --project --directory --cache-dir --config-file --color"
_MANAGERS = {
    "npm": _Manager(
        rf"{_NODE}|clean-install|ddp|r|v",
        "-C --prefix -w --workspace --registry --loglevel --cache --userconfig --omit --include --scope",
        runs="exec|x",
    ),
    "pnpm": _Manager(
        rf"(recursive )?({_NODE}|fetch|import)", "-C --dir -F --filter --registry --loglevel --reporter"
    ),
    "yarn": _Manager(
        rf"(workspace \S+ )?({_NODE})|workspaces focus|npm (info|audit)|set version", "--cwd --registry"
    ),
    "bun": _Manager(rf"{_NODE}|a|c|init|pm view", "--cwd -F --filter --registry", runs="x"),
    "corepack": _Manager("install|prepare|use|up", ""),
    "pip": _Manager("install|download|wheel|index|lock", "--python --proxy --cache-dir --log --timeout"),
    "uv": _Manager(
        r"init|sync|lock|add|remove|export|tree|build|venv|pip (install|sync|compile)",
        _PYTHON,
        runs="tool run",
    ),
    "poetry": _Manager("install|sync|add|remove|update", "-C --directory -P --project"),
    "poetry lock": _Manager("lock|search", "-C --directory -P --project"),
    "cargo": _Manager(
        "add|remove|rm|fetch|update|build|b|check|c|clippy|doc|tree|metadata|vendor|generate-lockfile"
        "|search|info|install",
        "-C -Z --config --color",
    ),
    "go": _Manager(r"get|mod (tidy|download|vendor|graph|why)|build|install|list|vet|work sync", "-C"),
    # Maven has no step that downloads all that a build needs: each goal fetches its own plugins.
    "maven": _Manager(
        r"(?!.*(exec:|:(run|dev|start)\b))\S+", "-f --file -pl --projects -P -D -s --settings -T -rf"
    ),
}
_ALIASES = {
    "npx": "npm exec",
    "pnpx": "pnpm dlx",
    "bunx": "bun x",
    "uvx": "uv tool run",
    "yarnpkg": "yarn",
    "mvn": "maven",
    "mvnw": "maven",
}
_NAMES_A_MANAGER = re.compile(
    r"(?i)\b(p?np[mx]|yarn|bunx?|corepack|pip|uvx?|poetry|cargo|go|mvnw?)(\b|\d|pkg)"
)
_STAYS_LOCAL = {"--help", "-h", "--no-install", "--no", "--offline"}
_PLACE_OPTIONS = {"-C", "--prefix", "--dir", "--cwd", "--project", "--directory", "--manifest-path", "-f"}
_LIST_OPTIONS = {"-r", "--requirement", "--requirements", "-c", "--constraint"}


@dataclass(frozen=True)
class Download:
    manager: str
    folder: Path
    lists: Sequence[str] = ()
    """The requirements files that the command names."""


def downloads_in(command: str, root: Path) -> tuple[list[Download], bool]:
    """The line's downloads, and whether it holds nothing but those and `cd`."""
    if not _NAMES_A_MANAGER.search(command):
        return [], False
    script = unwrap(parse_script(command))
    downloads, folder = [], root
    only_installs = script.plain
    for call in script.calls:
        if call.program in ("cd", "pushd"):
            # After a subshell, the line is back where it began.
            places = [start.joinpath(*call.arguments[-1:]) for start in (folder, root)]
            folder = next(filter(os.path.isdir, places), folder)
        elif download := _download(call, root, folder):
            downloads.append(download)
            if "corepack" in (call.program, *Path(os.path.realpath(shutil.which(call.program) or "/")).parts):
                downloads.append(Download("corepack", folder))
            only_installs &= not call.assignments and all(word.known for word in call.words)
        else:
            only_installs = False
    return downloads, only_installs


def _download(call: Invocation, root: Path, folder: Path) -> Download | None:
    program, *arguments = _plain_words(call)
    for name, manager in _MANAGERS.items():
        if name.split()[0] != program or not _STAYS_LOCAL.isdisjoint(arguments):
            continue
        folder = folder.joinpath(*_values(arguments, _PLACE_OPTIONS)[:1])
        words = " ".join(_positional(arguments, manager.valued.split()))
        if started := re.match(rf"(?:{manager.runs}) (\S+)", words):
            own_options = arguments[: arguments.index(started[1])] if started[1] in arguments else []
            names_package = any(word.startswith(("-p", "--package")) for word in own_options)
            is_download = (
                program == "uv" or names_package or not has_project_program(started[1], root, folder)
            )
        elif words:
            is_download = bool(re.match(rf"({manager.downloads})( |$)", words))
        else:
            is_download = program == "yarn" and {"-v", "--version"}.isdisjoint(arguments)
        if is_download:
            return Download(name, folder, _values(arguments, _LIST_OPTIONS))
    return None


def _plain_words(call: Invocation) -> list[str]:
    """The command with its manager's usual name first, as `pip install` for `python3 -m pip install`."""
    program, arguments = call.program, call.arguments
    if re.fullmatch(r"python[\d.]*|py", program) and "-m" in arguments[:-1]:
        program, *arguments = arguments[arguments.index("-m") + 1 :]
    elif program == "corepack" and arguments and _NAMES_A_MANAGER.match(arguments[0]):
        program, *arguments = arguments
    program = re.sub(r"@.*|(?<=pip)[\d.]+", "", program)
    return [*(_ALIASES[program].split() if program in _ALIASES else [program]), *arguments]


def _positional(arguments: Sequence[str], valued: Sequence[str]) -> list[str]:
    pairs = pairwise(["", *arguments])
    return [word for before, word in pairs if before not in valued and not word.startswith(("-", "+"))]


def _values(arguments: Sequence[str], options: set[str]) -> list[str]:
    words = [part for word in arguments for part in word.split("=", 1)]
    return [value for option, value in pairwise(words) if option in options]
