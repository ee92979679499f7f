"""The language server that is installed for a file. Finding one runs nothing."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from .checks.projects import read_json
from .ignore import is_secret
from .shell import system
from .shell.environment import command_environment, packages_top, private_cache, project_environment, up_to


@dataclass(frozen=True, eq=False)
class Language:
    ids: dict[str, str]
    """The protocol's name for the language of each suffix."""
    manifests: tuple[str, ...]
    """The files that mark the top of a project."""
    commands: tuple[str, ...]
    options: dict[str, object] = field(default_factory=dict)
    needs_manifest: bool = False

    def reads(self, path: str) -> bool:
        return Path(path).suffix in self.ids or Path(path).name in self.manifests


PYTHON = Language(
    {".py": "python", ".pyi": "python"},
    ("pyrightconfig.json", "ty.toml", "pyproject.toml", "setup.py", "setup.cfg"),
    ("basedpyright-langserver --stdio", "pyright-langserver --stdio", "ty server", "pylsp"),
)
TYPESCRIPT = Language(
    dict.fromkeys((".ts", ".mts", ".cts"), "typescript")
    | dict.fromkeys((".js", ".mjs", ".cjs"), "javascript")
    | {".tsx": "typescriptreact", ".jsx": "javascriptreact"},
    ("tsconfig.json", "jsconfig.json", "package.json"),
    ("tsc --lsp --stdio", "typescript-language-server --stdio"),
    {"disableAutomaticTypingAcquisition": True, "tsserver": {"useSyntaxServer": "never"}},
)
GO = Language(
    {".go": "go"},
    ("go.mod",),
    ("gopls",),
    {"diagnosticsDelay": "0s", "verboseWorkDoneProgress": True},
    needs_manifest=True,
)
RUST = Language(
    {".rs": "rust"},
    ("Cargo.toml",),
    ("rust-analyzer",),
    # Where there is no sandbox, `--locked` keeps Cargo from writing Cargo.lock.
    {"cargo": {"extraArgs": ["--locked"]}, "cachePriming": {"enable": False}},
    needs_manifest=True,
)
LANGUAGES = (PYTHON, TYPESCRIPT, GO, RUST)
_OFFLINE = {
    "GOPROXY": "off",
    "CARGO_NET_OFFLINE": "true",
    "RUSTUP_AUTO_INSTALL": "0",
    "PYRIGHT_PYTHON_IGNORE_WARNINGS": "1",  # Or PyPI's pyright asks for its latest release.
}


@dataclass(frozen=True)
class Server:
    language: Language
    name: str
    command: str
    folder: Path

    @property
    def runs_cargo(self) -> bool:
        """Cargo runs only if there is a lock file, since it would otherwise write one."""
        return self.language is RUST and os.path.lexists(self.folder / "Cargo.lock")

    def variables(self, root: Path) -> dict[str, str]:
        """A build folder of its own, so that it neither writes in the project nor locks the checks out."""
        return _OFFLINE | {"CARGO_TARGET_DIR": str(private_cache(root) / "rust-analyzer")}

    def packages_stamp(self, root: Path) -> list[int]:
        """Changes when a package is installed in the project."""
        folders = [self.folder / "node_modules"] if self.language is TYPESCRIPT else []
        if self.language is PYTHON and (environment := project_environment(root, self.folder)):
            folders = [*environment.glob("lib/*/site-packages"), environment / "Lib/site-packages"]
        return [folder.stat().st_mtime_ns for folder in folders if folder.is_dir()]


def servers_for(root: Path, paths: list[str]) -> dict[Server, list[str]]:
    """The installed servers, each with the files that it would check."""
    projects: dict[tuple[Language, Path], list[str]] = {}
    for path, language in product(paths, LANGUAGES):
        is_checked = Path(path).suffix in language.ids and not is_secret(path)
        if is_checked and (top := _top(language, root, (root / path).parent)):
            projects.setdefault((language, top), []).append(path)
    servers = [(installed(language, root, top), files) for (language, top), files in projects.items()]
    return {server: files for server, files in servers if server}


def _top(language: Language, root: Path, folder: Path) -> Path | None:
    places = up_to(root, folder)
    tops = [place for place in places if any(os.path.lexists(place / name) for name in language.manifests)]
    if not tops:
        return None if language.needs_manifest else root
    if language is RUST and packages_top(tops[0]) in tops:  # One server loads all the crates of a workspace.
        return packages_top(tops[0])
    return tops[0]


def installed(language: Language, root: Path, folder: Path) -> Server | None:
    """The project's own comes first."""
    return next(_servers(language, command_environment(root, folder)["PATH"], folder), None)


def _servers(language: Language, search_path: str, folder: Path) -> Iterator[Server]:
    for entry in search_path.split(os.pathsep):
        for name, *arguments in map(str.split, language.commands):
            if (program := shutil.which(name, path=entry)) and _is_server(name, Path(program)):
                command = system.join([program, *arguments])
                yield Server(language, name.removesuffix("-langserver"), command, folder)


def _is_server(name: str, program: Path) -> bool:
    if name == "tsc":  # tsc has a language server since TypeScript 7.
        packages = (program.parent.parent / "typescript", program.resolve().parent.parent)
        majors = (str(read_json(each / "package.json").get("version")).partition(".")[0] for each in packages)
        return any(major.isdigit() and int(major) >= 7 for major in majors)
    if name == "rust-analyzer" and (rustup := shutil.which("rustup", path=program.parent)):
        # rustup has a stand-in for it, whether it is installed or not.
        home = Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")
        return not program.samefile(rustup) or any(home.glob("toolchains/*/bin/rust-analyzer*"))
    return True
