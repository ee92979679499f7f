"""The secrets filter for an export, in which a placeholder would only teach a model to write one."""

from pathlib import Path
from typing import Any

from ...core.secret_settings import is_secret_name
from ...core.secrets import PLACEHOLDER, hide, know
from ...project.known_secrets import learn_secrets
from ...tools.mcp_servers import known_keys

REMOVED = "[removed]"
_MIN_CHARACTERS = 8
"""A shorter value, such as `none` or `test`, is also an ordinary word."""


def learn_keys(root: Path) -> None:
    learn_secrets(root)
    know({key: key for key in known_keys(root) if len(key) >= _MIN_CHARACTERS})


def redact(text: str) -> str:
    return PLACEHOLDER.sub(REMOVED, hide(text)).encode(errors="replace").decode()


def redact_json(data: Any) -> Any:
    if isinstance(data, dict):
        return {name: REMOVED if _is_key(name, value) else redact_json(value) for name, value in data.items()}
    if isinstance(data, list):
        return [redact_json(item) for item in data]
    return redact(data) if isinstance(data, str) else data


def _is_key(name: str, value: object) -> bool:
    return isinstance(value, str) and len(value.strip()) >= _MIN_CHARACTERS and is_secret_name(name)
