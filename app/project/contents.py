"""Reading a file that may be missing or malformed."""

from functools import lru_cache
from pathlib import Path


def read_bytes(file: Path) -> bytes:
    """Empty unless it is a regular file that can be read."""
    try:
        return file.read_bytes() if file.is_file() else b""
    except (OSError, ValueError):
        return b""


@lru_cache(maxsize=64)
def parsed_yaml(text: str) -> object:
    """None if it is malformed."""
    import yaml

    try:
        # This loader makes only text, lists and tables, and accepts the tags of any CI service.
        return yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return None
