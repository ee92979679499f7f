"""The names under which the model and the settings know the servers' tools."""

import hashlib
import re
from collections.abc import Collection, Mapping

from ...core.settings import Settings

_LONGEST = 64


def plain_name(server: str, tool: str) -> str:
    """Model servers take only such names."""
    return re.sub(r"\W", "_", f"{server}_{tool}", flags=re.ASCII)[-_LONGEST:]


def tool_names(servers: Mapping[str, Collection[str]], settings: Settings) -> dict[tuple[str, str], str]:
    """A name of its own for each tool of each server, though `my-db` and `my_db` have the same plain names.

    A plain name belongs to the longest server name that fits it, and then to the first, even while that
    server is down and lists no tools. Another tool gets a suffix, and keeps it while the settings name it.
    """
    names: dict[tuple[str, str], str] = {}
    silent: list[str] = []
    for server in sorted(servers, key=len, reverse=True):
        silent += [] if servers[server] else [server]
        for tool in servers[server]:
            plain = plain_name(server, tool)
            suffixed = plain_name(plain, hashlib.sha256(ascii((server, tool)).encode()).hexdigest()[:4])
            may_be_theirs = any(_may_have(other, plain, tool) for other in silent)
            # A disabled name grants nothing, and the tool may be the one that the user has disabled.
            is_reserved = may_be_theirs and plain not in settings.disabled_tools
            needs_suffix = is_reserved or plain in names.values() or suffixed in settings.named_tools
            names[server, tool] = suffixed if needs_suffix else plain
    return names


def _may_have(server: str, name: str, tool: str) -> bool:
    """The second test is for a long name, which has lost its start."""
    return name.startswith(plain_name(server, "")) or name == plain_name(server, tool)
