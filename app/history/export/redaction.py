"""The secrets filter for an export, in which a placeholder would only teach a model to write one."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ...core.secret_settings import is_secret_name
from ...core.secrets import PLACEHOLDER, hide, know
from ...project.known_secrets import learn_secrets
from ...tools.mcp_servers import known_keys

REMOVED = "[removed]"
_MIN_CHARACTERS = 8
"""A shorter value, such as `none` or `test`, is also an ordinary word."""


@dataclass(frozen=True)
class Redactor:
    @classmethod
    def of_workspace(cls, root: Path) -> Self:
        learn_secrets(root)
        know({key: key for key in known_keys(root) if len(key) >= _MIN_CHARACTERS})
        return cls()

    def __call__(self, text: str) -> str:
        return PLACEHOLDER.sub(REMOVED, hide(text)).encode(errors="replace").decode()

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
    return isinstance(value, str) and len(value.strip()) >= _MIN_CHARACTERS and is_secret_name(name)
