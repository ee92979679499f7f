"""The commands in CI files, and in the shell scripts that they call."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..projects import items, read_yaml, table
from .steps import Step, read_line

_FILES = (
    *(".github/workflows/*.y*ml", ".github/actions/*/action.y*ml", ".forgejo/workflows/*.y*ml"),
    *(".gitea/workflows/*.y*ml", ".gitlab-ci.yml", ".circleci/config.yml", ".travis.yml"),
    *("azure-pipelines.yml", "bitbucket-pipelines.yml", ".woodpecker.y*ml", ".drone.yml"),
)
_COMMAND_KEYS = ("run", "script", "command", "commands", "bash")
_TEST_VARIABLES = ("DJANGO_SETTINGS_MODULE", "PYTHONPATH", "NODE_ENV", "TZ")
"""CI's other variables describe its own machines and services."""
_ACTIONS = {
    "astral-sh/ruff-action": "ruff {args} {src}",
    "chartboost/ruff-action": "ruff {args} {src}",
    "psf/black": "black {options} {src}",
    "golangci/golangci-lint-action": "golangci-lint run",
}
_ACTION_DEFAULTS = {"args": "check", "options": "--check", "src": "."}


def ci_files(folder: Path) -> list[Path]:
    return [file for pattern in _FILES for file in sorted(folder.glob(pattern))]


def ci_steps(folder: Path) -> Iterator[Step]:
    for file in ci_files(folder):
        yield from _steps_in(read_yaml(file), folder, Step(folder), set())


def _steps_in(node: object, top: Path, outer: Step, seen: set[int]) -> Iterator[Step]:
    if id(node) in seen or not isinstance(node, dict | list):
        return
    seen.add(id(node))  # An alias can repeat a part any number of times.
    if isinstance(node, dict):
        outer = _context(node, top, outer)
        for line in _lines(node):
            yield from script_steps(line, outer)
    for child in node.values() if isinstance(node, dict) else node:
        yield from _steps_in(child, top, outer, seen)


def _context(node: dict[str, Any], top: Path, outer: Step) -> Step:
    folder = node.get("working-directory") or table(node, "defaults", "run").get("working-directory")
    given = table(node, "env")
    variables = {name: str(given[name]) for name in _TEST_VARIABLES if "$" not in str(given.get(name, "$"))}
    place = Step(top).at(str(folder)).folder if folder else outer.folder
    return Step(place, variables=outer.variables | variables)


def _lines(node: dict[str, Any]) -> list[str]:
    if action := _ACTIONS.get(str(node.get("uses")).partition("@")[0]):
        return [action.format_map(_ACTION_DEFAULTS | table(node, "with"))]
    scripts = ([line for line in items(node.get(key)) if isinstance(line, str)] for key in _COMMAND_KEYS)
    return ["\n".join(lines) for lines in scripts if lines]


def script_steps(text: str, caller: Step) -> list[Step]:
    """The steps of a shell script, with the first plain value of each of its variables filled in."""
    assignments = re.findall(r"""(?m)^\s*(?:export )?(\w+)=["']?([\w ./-]*)["']?$""", text)
    values = dict(reversed(assignments))
    text = re.sub(r"(?m)^(\s*)(export )?\w+=\S*$", r"\1true", re.sub(r"\$\{\{.*?\}\}", "$UNKNOWN", text))
    text = re.sub(r'"\$@"|\$@', "", text)
    return read_line(re.sub(r"\$\{(\w+)\}|\$(\w+)", lambda m: values.get(m[1] or m[2], m[0]), text), caller)
