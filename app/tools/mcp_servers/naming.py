"""The names under which the model and the settings know the servers' tools."""

import hashlib
import re
from collections.abc import Collection, Iterable

_LONGEST = 64


def plain_name(server: str, tool: str) -> str:
    """Model servers take only such names."""
    return re.sub(r"\W", "_", f"{server}_{tool}", flags=re.ASCII)[-_LONGEST:]


def tool_names(tools: Iterable[tuple[str, str]], in_settings: Collection[str]) -> list[str]:
    """A name of its own for each (server, tool), though `my-db` and `my_db` have the same plain names.

    The later tool gets a suffix. It keeps that while the settings name it, even if the earlier one is gone.
    """
    names: list[str] = []
    for server, tool in tools:
        plain = plain_name(server, tool)
        suffixed = plain_name(plain, hashlib.sha256(ascii((server, tool)).encode()).hexdigest()[:4])
        names.append(suffixed if plain in names or suffixed in in_settings else plain)
    return names
