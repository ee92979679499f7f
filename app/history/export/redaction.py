"""The secrets filter for an export, which also knows the keys in our own settings."""

import io
import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from dotenv import dotenv_values

from ...core.config import read_text
from ...core.errors import SetupError
from ...core.paths import config_file
from ...core.secrets import PLACEHOLDER, replace_secrets
from ...project.ignore import is_secret
from ...tools.mcp_servers import known_keys

REMOVED = "[removed]"
_MIN_CHARACTERS = 8
"""A shorter value, such as `none` or `test`, is also an ordinary word."""
_NAME = r"(?:api[_-]?key|[_-]key|token|secret|passw(?:or)?d|passphrase|authorization)"
_SECRET_NAME = re.compile(rf"{_NAME}$|^key$", re.IGNORECASE)


@dataclass(frozen=True)
class Redactor:
    known: tuple[str, ...]

    @classmethod
    def of_workspace(cls, root: Path) -> Self:
        """Knows the keys in the environment, the config, the MCP servers and the `.env` files."""
        files = [file for file in root.glob(".env*") if is_secret(file.name)]
        sources: list[dict[str, Any]] = [dict(os.environ)]
        sources += [dotenv_values(stream=io.StringIO(_text(file)), interpolate=False) for file in files]
        with suppress(tomllib.TOMLDecodeError):
            sources.append(tomllib.loads(_text(config_file())))
        values = {value for source in sources for value in _keys_in(source)}
        values |= {value for value in known_keys(root) if len(value) >= _MIN_CHARACTERS}
        return cls(tuple(values))

    def __call__(self, text: str) -> str:
        text = replace_secrets(text, lambda secret: REMOVED, known={value: value for value in self.known})
        text = PLACEHOLDER.sub(REMOVED, text)
        return text.encode(errors="replace").decode()

    def within(self, data: Any) -> Any:
        """The same, for each string in JSON data."""
        if isinstance(data, dict):
            return {
                name: REMOVED if _is_key(name, value) else self.within(value) for name, value in data.items()
            }
        if isinstance(data, list):
            return [self.within(item) for item in data]
        return self(data) if isinstance(data, str) else data


def _is_key(name: str, value: object) -> bool:
    return (
        isinstance(value, str) and len(value.strip()) >= _MIN_CHARACTERS and bool(_SECRET_NAME.search(name))
    )


def _keys_in(table: dict[str, Any]) -> Iterator[str]:
    return (value.strip() for name, value in table.items() if _is_key(name, value))


def _text(file: Path) -> str:
    try:
        return read_text(file)
    except SetupError:
        return ""
