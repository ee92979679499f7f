"""The MCP client. The `mcp` package is imported only when there is a server to connect to."""

from .editing import (
    TypedServer,
    add_server,
    anchored,
    anchored_entry,
    change_server,
    require_free,
    typed_server,
)
from .files import import_servers, known_keys, remove_server, repository_servers, save_server
from .own_server import own_instructions
from .pool import ServerState, close_servers, server_instructions, server_states, server_tools

__all__ = [
    "ServerState",
    "TypedServer",
    "add_server",
    "anchored",
    "anchored_entry",
    "change_server",
    "close_servers",
    "import_servers",
    "known_keys",
    "own_instructions",
    "remove_server",
    "repository_servers",
    "require_free",
    "save_server",
    "server_instructions",
    "server_states",
    "server_tools",
    "typed_server",
]
