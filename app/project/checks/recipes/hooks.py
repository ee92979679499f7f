"""What runs before a commit: pre-commit's hooks, lint-staged and Husky."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...shell import system
from ..projects import items, read_json, read_text, read_yaml, table
from .ci import script_steps
from .steps import Step, read_line

PRE_COMMIT = ".pre-commit-config.yaml"
_COMMANDS = {
    **dict.fromkeys(("ruff", "ruff-check"), "ruff check --force-exclude"),
    **dict.fromkeys(("black", "black-jupyter"), "black"),
    **dict.fromkeys(("go-fmt", "gofmt", "go-imports", "gofumpt"), "gofmt"),
    **dict.fromkeys(("fmt", "cargo-fmt", "rustfmt"), "cargo fmt"),
    **{name: name for name in ("flake8", "isort", "pylint", "mypy", "pyright", "eslint", "prettier")},
    "ruff-format": "ruff format",
    "biome-check": "biome check",
    "biome-format": "biome format",
    "clang-format": "clang-format",
    "clippy": "cargo clippy",
    "go-vet": "go vet ./...",
    "golangci-lint": "golangci-lint run",
}
"""By the hook's id. A local hook gives its own."""
_DEFAULT_ARGUMENTS = {"mypy": ["--ignore-missing-imports", "--scripts-are-modules"]}
_TYPE_SUFFIXES = {
    "python": "py",
    "javascript": "[cm]?js",
    "ts": "[cm]?ts",
    "markdown": "md",
    "yaml": "ya?ml",
    "rust": "rs",
    "c++": "(cc|cpp|hpp|h)",
}


@dataclass(frozen=True)
class Hook:
    step: Step
    required: tuple[str, ...] = ()
    """Patterns that a file's path must all match, for the hook to be given that file."""
    excluded: tuple[str, ...] = ()
    takes_files: bool = True

    def is_given(self, path: str) -> bool:
        try:
            is_excluded = any(re.search(pattern, path) for pattern in self.excluded)
            return not is_excluded and all(re.search(pattern, path) for pattern in self.required)
        except re.error:
            return False


def pre_commit_hooks(folder: Path) -> Iterator[Hook]:
    config = read_yaml(folder / PRE_COMMIT)
    for repository in items(config.get("repos")):
        for hook in map(table, items(table(repository).get("hooks"))):
            name = str(hook.get("id"))
            command = hook.get("entry") or _COMMANDS.get(name)
            if not command or hook.get("stages") == ["manual"]:
                continue
            defaults = [] if "entry" in hook else _DEFAULT_ARGUMENTS.get(name)
            arguments = [str(word) for word in items(hook.get("args", defaults))]
            required = (*_given("files", config, hook), *_types(hook))
            takes_files = str(hook.get("pass_filenames")).lower() != "false"
            for step in read_line(f"{command} {system.join(arguments)}", Step(folder)):
                yield Hook(step, required, _given("exclude", config, hook), takes_files)


def _given(key: str, *tables: dict[str, Any]) -> tuple[str, ...]:
    return tuple(str(each[key]) for each in tables if each.get(key))


def _types(hook: dict[str, Any]) -> list[str]:
    names = {str(name) for name in items(hook.get("types_or") or hook.get("types"))} - {"file", "text"}
    suffixes = "|".join(_TYPE_SUFFIXES.get(name, re.escape(name)) for name in sorted(names))
    return [rf"\.({suffixes})$"] if names else []


def staged_steps(folder: Path) -> Iterator[Step]:
    yield from script_steps(read_text(folder / ".husky" / "pre-commit"), Step(folder))
    config = table(read_json(folder / "package.json"), "lint-staged")
    config = config or read_yaml(folder / ".lintstagedrc") or read_json(folder / ".lintstagedrc.json")
    for pattern, commands in config.items():
        paths = pattern if "/" in pattern else f"**/{pattern}"
        for command in items(commands):
            for step in read_line(str(command), Step(folder)):
                yield replace(step, words=(*step.words, paths), tasks=("lint-staged",))
