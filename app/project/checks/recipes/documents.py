"""YAML and TOML of any shape. What is missing or malformed says nothing."""

import tomllib
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..projects import read_text


def read_yaml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    return table(_parsed_yaml(text)) if text else {}


@lru_cache(maxsize=64)
def _parsed_yaml(text: str) -> object:
    import yaml

    try:
        # This loader makes only text, lists and tables, and accepts the tags of any CI service.
        return yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return None


def toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return {}


def table(value: object, *keys: str) -> dict[str, Any]:
    """The table that `keys` lead to."""
    if not isinstance(value, dict):
        return {}
    return table(value.get(keys[0]), *keys[1:]) if keys else value


def items(value: object) -> list[Any]:
    if isinstance(value, list):
        return value
    return [] if value is None else [value]
