"""Reading a project's own files. One that is missing or malformed says nothing."""

import json
from pathlib import Path
from typing import Any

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
        document = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def package_scripts(folder: Path) -> dict[str, str]:
    scripts = read_json(folder / "package.json").get("scripts")
    return {name: str(line) for name, line in scripts.items()} if isinstance(scripts, dict) else {}


def python_settings(folder: Path) -> str:
    """The files in which a Python project names its tools and dependencies, as one text."""
    names = ("pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "Pipfile")
    return "\n".join(map(read_text, [*(folder / name for name in names), *folder.glob("*requirements*.txt")]))
