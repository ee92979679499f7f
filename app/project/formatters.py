"""The formatter that a project uses for a file, and running it on a text.

The tests run ruff, prettier and rustfmt. The other formatters were never run.
"""

import os
import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from pathspec import GitIgnoreSpec

from ..core.settings import Settings
from .checks.projects import read_json, read_text, read_toml, table
from .checks.recipes.hooks import Hook
from .checks.recipes.tools import Use
from .checks.recipes.usage import Usage
from .shell import run_command, system
from .shell.environment import has_program, prepare_cache, private_cache, yarn_launcher

_SECONDS = 60
_WEB = ".js .jsx .mjs .cjs .ts .tsx .mts .cts .json .css"
_STYLE_OPTION = re.compile(
    r"(?<= )(?:(?:-t|-l(?= \d)|--(?:line-length|target-version|config|ignore-path|print-width"
    r"|tab-width|prose-wrap|trailing-comma|arrow-parens|end-of-line|plugin|style))[ =]\S+"
    r"|-[SC]|--(?:skip-[a-z-]+|preview|single-quote|no-semi|use-tabs|no-bracket-spacing))(?= |$)"
)


@dataclass(frozen=True)
class Formatter:
    command: str
    """The formatter reads standard input. `{}` stands for the file's name."""
    language: str
    suffixes: str
    called_as: tuple[str, ...]
    """The tools whose use shows that the project formats this way."""
    files: str = ""
    """Patterns of the files that configure it."""
    sections: tuple[tuple[str, str], ...] = ()
    """Files that configure it if they hold this text."""
    options: tuple[str, ...] = ()
    folder: Path | None = None
    """Where the project runs it, and so where it finds the list of files to leave alone."""

    @property
    def name(self) -> str:
        return self.command.split()[0]

    def is_configured_in(self, folder: Path) -> bool:
        has_file = any(any(folder.glob(pattern)) for pattern in self.files.split())
        in_package = self.name in read_json(folder / "package.json")
        return has_file or in_package or any(text in read_text(folder / name) for name, text in self.sections)


FORMATTERS = (
    Formatter(
        "black --quiet --stdin-filename {} -",
        "python",
        ".py .pyi",
        ("black",),
        sections=(("pyproject.toml", "[tool.black]"),),
    ),
    Formatter(
        "ruff format --no-cache --force-exclude --stdin-filename {}",
        "python",
        ".py .pyi",
        ("ruff format",),
        sections=(
            ("pyproject.toml", "[tool.ruff.format]"),
            ("ruff.toml", "[format]"),
            (".ruff.toml", "[format]"),
        ),
    ),
    Formatter(
        "prettier --stdin-filepath {}",
        "node",
        f"{_WEB} .scss .less .html .vue .md .yaml .yml",
        ("prettier",),
        ".prettierrc* prettier.config.*",
    ),
    Formatter(
        "biome format --stdin-file-path {}", "node", _WEB, ("biome format", "biome check"), "biome.json*"
    ),
    Formatter("gofmt", "go", ".go", ("gofmt", "golangci-lint run"), "go.mod"),
    Formatter("rustfmt", "rust", ".rs", ("rustfmt",), "Cargo.toml"),
    Formatter(
        "clang-format --assume-filename {}", "c", ".c .h .cc .cpp .hpp", ("clang-format",), ".clang-format"
    ),
)


def formatter_for(root: Path, path: str) -> Formatter | None:
    """The formatter that the project runs on this file, if it is installed."""
    file = root / path
    usage = Usage(root, file.parent)
    fitting = [each for each in FORMATTERS if file.suffix in each.suffixes.split()]
    formatter = (_used(usage, file, fitting) or _configured(usage, fitting)) if fitting else None
    if formatter is None or not has_program(formatter.name, root, file.parent):
        return None
    if formatter.name == "black" and _black_leaves_out(usage, file):
        return None
    if formatter.name == "rustfmt":  # rustfmt seeks its settings from the folder that it runs in.
        return replace(formatter, options=(*formatter.options, "--edition", _edition(usage)), folder=None)
    return formatter


def _used(usage: Usage, file: Path, fitting: list[Formatter]) -> Formatter | None:
    for use, hook in usage.uses:
        for each in fitting:
            if use.tool.name in each.called_as and _is_given(use, hook, file):
                style = _STYLE_OPTION.findall(use.step.call) if use.tool.is_formatter else []
                toolchain = [word for word in use.step.words if word.startswith("+nightly")]
                return replace(each, options=(*toolchain, *" ".join(style).split()), folder=use.step.folder)
    return None


def _configured(usage: Usage, fitting: list[Formatter]) -> Formatter | None:
    for folder in usage.places:
        for each in fitting:
            if each.is_configured_in(folder):
                return replace(each, folder=folder) if usage.is_silent(each.language) else None
    return None


def _is_given(use: Use, hook: Hook | None, file: Path) -> bool:
    if not file.is_relative_to(use.step.folder):
        return False
    path = file.relative_to(use.step.folder).as_posix()
    if hook and not hook.is_given(path):
        return False
    patterns = [_as_pattern(each) for word in use.paths or ["."] for each in _without_braces(word)]
    excluded = re.findall(r"--(?:extend-)?exclude[ =](\S+)", use.step.call)
    patterns += [f"!{each}" for word in excluded for each in re.split("[,|]", word)]
    return GitIgnoreSpec.from_lines(patterns).match_file(path)


def _as_pattern(word: str) -> str:
    """A path on a command line, as a line of a `.gitignore`."""
    path = os.path.normpath(word.removeprefix("!").removesuffix("...")).replace(os.sep, "/")
    return ("!" if word.startswith("!") else "") + ("*" if path == "." else f"/{path}")


def _without_braces(word: str) -> list[str]:
    match = re.search(r"\{([^{}]*)\}", word)
    if not match:
        return [word]
    choices = (word[: match.start()] + each + word[match.end() :] for each in match[1].split(","))
    return [each for choice in choices for each in _without_braces(choice)]


def _black_leaves_out(usage: Usage, file: Path) -> bool:
    """Black applies these settings only to the files that it finds by itself."""
    for place in usage.places:
        if settings := table(read_toml(place / "pyproject.toml"), "tool", "black"):
            patterns = [str(settings[key]) for key in ("exclude", "extend-exclude") if settings.get(key)]
            path = f"/{file.relative_to(place).as_posix()}"
            try:
                return any(re.search(each, path, re.VERBOSE) for each in patterns)
            except re.error:
                return True
    return False


def _edition(usage: Usage) -> str:
    """The crate's own, or the one that it inherits from its workspace."""
    manifests = [read_toml(place / "Cargo.toml") for place in usage.places]
    own = next((table(each, "package") for each in manifests if "package" in each), {}).get("edition", "2015")
    shared = (table(each, "workspace", "package").get("edition") for each in manifests)
    return own if isinstance(own, str) else str(next(filter(None, shared), "2021"))


def formatted(formatter: Formatter, root: Path, settings: Settings, path: str, text: str) -> str | None:
    """None if it fails. The formatter is never given the file itself, so it cannot write to it."""
    file = root / path
    place = formatter.folder or file.parent
    start = place if place.is_relative_to(root) else root
    name = f"./{file.relative_to(place).as_posix()}"
    words = [*(name if word == "{}" else word for word in formatter.command.split()), *formatter.options]
    launcher = yarn_launcher(root, place) if formatter.language == "node" else ()
    prepare_cache(root)
    with tempfile.TemporaryDirectory(dir=private_cache(root)) as scratch:
        given, result = Path(scratch, "given"), Path(scratch, "result")
        given.write_bytes(text.encode())
        command = system.join([*launcher, *words])
        command += f" < {system.join([str(given)])} > {system.join([str(result)])}"
        if start != place:
            command = f"cd {system.join([str(place)])} && {command}"
        folder = start.relative_to(root).as_posix()
        ran = run_command(command, root, settings, timeout=_SECONDS, folder=folder)
        return (read_text(result) or None) if ran.exit_code == 0 else None
