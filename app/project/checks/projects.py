"""Reading a project's own files. One that is missing or malformed says nothing."""

import json
import tomllib
from pathlib import Path
from typing import Any

from ..contents import parsed_yaml

_MAX_BYTES = 64_000_000


def read_text(path: Path) -> str:
    try:
        if not path.is_file():
            return ""
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(_MAX_BYTES)
    except OSError:
        return ""


def read_json(path: Path) -> dict[str, Any]:
    return json_object(read_text(path))


def json_object(text: str) -> dict[str, Any]:
    try:
        return table(json.loads(text))
    except (ValueError, RecursionError):
        return {}


def read_toml(path: Path) -> dict[str, Any]:
    return toml(read_text(path))


def toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError):
        return {}


def read_yaml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    return table(parsed_yaml(text)) if text else {}


def table(value: object, *keys: str) -> dict[str, Any]:
    """The table that `keys` lead to."""
    if not isinstance(value, dict):
        return {}
    return table(value.get(keys[0]), *keys[1:]) if keys else value


def items(value: object) -> list[Any]:
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def package_scripts(folder: Path) -> dict[str, str]:
    scripts = table(read_json(folder / "package.json"), "scripts")
    return {name: str(line) for name, line in scripts.items()}


def python_settings(folder: Path) -> str:
    """The files in which a Python project names its tools and dependencies, as one text."""
    names = ("pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "Pipfile")
    return "\n".join(map(read_text, [*(folder / name for name in names), *folder.glob("*requirements*.txt")]))
