"""Reading a file as text for search, or saying why not."""

import re
from pathlib import Path

from ...core.errors import ToolError
from ...core.secrets import hide
from ..workspace.text import decode

MAX_INDEXED_BYTES = 1_000_000
LARGE_BYTES = 250_000
"""Parsing a larger file takes longer than a task may wait."""
MAX_READ_BYTES = 20_000_000
_SNIFF_BYTES = 8192
_MINIFIED_LINE = 1000
"""A mean line length that nobody writes by hand."""
_PRIVATE_KEY = re.compile(r"PRIVATE KEY(?: BLOCK)?-----[\s\S]{0,200}?[A-Za-z0-9+/]{60}")
_NOT_SOURCE = {
    "generated": (".lock", "-lock.json", "-lock.yaml", "go.sum", ".min.js", ".min.css", ".map", ".svg"),
    "a translation catalogue": (".po", ".pot", ".mo", ".xlf", ".xliff"),
    "may hold the keys of MCP servers": ("mcp.json",),
}


class Skipped(Exception):
    """A file is not read. The message is the reason."""


def read_source(root: Path, path: str, limit: int = MAX_READ_BYTES) -> str:
    """The text as the model is shown it."""
    file = root / path
    try:
        with file.open("rb") as handle:
            data = handle.read(_SNIFF_BYTES)
            if b"\0" * 8 in data:  # No encoding of text has this, so the rest need not be read.
                raise Skipped("binary")
            if len(data) == _SNIFF_BYTES:
                data += handle.read(limit)
    except OSError as error:
        raise Skipped(f"unreadable ({error.strerror})") from error
    if len(data) > limit:
        raise Skipped(f"over {limit // 1_000_000} MB")
    try:
        text = decode(root, path, data).text
    except ToolError as error:
        raise Skipped("binary") from error
    if "PRIVATE KEY" in text and _PRIVATE_KEY.search(text):
        raise Skipped("holds a private key")
    return hide(text, file.name)


def why_not_source(path: str) -> str | None:
    return next((reason for reason, endings in _NOT_SOURCE.items() if path.endswith(endings)), None)


def read_indexable(root: Path, path: str) -> str:
    if reason := why_not_source(path):
        raise Skipped(reason)
    text = read_source(root, path, MAX_INDEXED_BYTES)
    if len(text) > _MINIFIED_LINE * (text.count("\n") + 10):
        raise Skipped("minified")
    return text


def split_lines(text: str) -> list[str]:
    """The lines as editors and tree-sitter count them; `splitlines` also breaks at form feeds."""
    return text.removesuffix("\n").split("\n") if text else []
