"""The formatter that a project has configured for a file, and running it on a text."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from ..core.settings import Settings
from .checks.projects import read_text
from .shell import run_command, system
from .shell.environment import find_program, prepare_cache, private_cache, up_to

_SECONDS = 60
_WEB = ".js .jsx .mjs .cjs .ts .tsx .mts .cts .json .css"


@dataclass(frozen=True)
class Formatter:
    command: str
    """It reads standard input. `{}` stands for the file's name."""
    suffixes: str
    files: str = ""
    """Patterns of the files that configure it."""
    sections: tuple[tuple[str, str], ...] = ()
    """Files that configure it if they hold this text."""

    @property
    def name(self) -> str:
        return self.command.split()[0]

    def is_configured_in(self, folder: Path) -> bool:
        has_file = any(any(folder.glob(pattern)) for pattern in self.files.split())
        return has_file or any(text in read_text(folder / name) for name, text in self.sections)


FORMATTERS = (
    Formatter(
        "black --quiet --stdin-filename {} -",
        ".py .pyi",
        sections=(("pyproject.toml", "[tool.black]"), (".pre-commit-config.yaml", "id: black")),
    ),
    Formatter(
        "ruff format --no-cache --force-exclude --stdin-filename {}",
        ".py .pyi",
        "ruff.toml .ruff.toml",
        (("pyproject.toml", "[tool.ruff"), (".pre-commit-config.yaml", "id: ruff-format")),
    ),
    Formatter(
        "prettier --stdin-filepath {}",
        f"{_WEB} .scss .less .html .vue .md .yaml .yml",
        ".prettierrc* prettier.config.*",
        (("package.json", '"prettier"'),),
    ),
    Formatter("biome format --stdin-file-path {}", _WEB, "biome.json*"),
    Formatter("gofmt", ".go", "go.mod"),
    Formatter("rustfmt --edition 2021", ".rs", "Cargo.toml"),
    Formatter("clang-format --assume-filename {}", ".c .h .cc .cpp .hpp", ".clang-format"),
)


def formatter_for(root: Path, path: str) -> Formatter | None:
    """The one that is configured nearest to the file, if it is installed."""
    file = root / path
    for folder in up_to(root, file.parent):
        for each in FORMATTERS:
            if file.suffix in each.suffixes.split() and each.is_configured_in(folder):
                return each if find_program(each.name, root, file.parent) else None
    return None


def formatted(formatter: Formatter, root: Path, settings: Settings, path: str, text: str) -> str | None:
    """None if it fails. The formatter is never given the file itself, so it cannot write to it."""
    file = root / path
    words = [f"./{file.name}" if word == "{}" else word for word in formatter.command.split()]
    prepare_cache(root)
    with tempfile.TemporaryDirectory(dir=private_cache(root)) as scratch:
        given, result = Path(scratch, "given"), Path(scratch, "result")
        given.write_bytes(text.encode())
        command = f"{system.join(words)} < {system.join([str(given)])} > {system.join([str(result)])}"
        folder = file.parent.relative_to(root).as_posix()
        ran = run_command(command, root, settings, timeout=_SECONDS, folder=folder)
        return (read_text(result) or None) if ran.exit_code == 0 else None
