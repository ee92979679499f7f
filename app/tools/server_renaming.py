"""A tool is named after its MCP server, so renaming a server renames its tools in the settings too."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..core.config import changing, load_settings, overrides, save_settings
from ..core.errors import SetupError
from ..core.scope import Scope, entered
from ..core.settings import TOOL_LISTS
from . import mcp_servers
from .catalog import list_tools
from .mcp_servers.files import configured
from .mcp_servers.naming import plain_name, tool_names


def edit_server(root: Path, flags: Mapping[str, Any], name: str, typed: mcp_servers.TypedServer) -> None:
    mcp_servers.typed_server(name)  # Refuses an unknown name before any server is started.
    new_names = _new_names(root, flags, name, typed.name) if typed.name != name else {}
    with changing():
        changes = _changed_lists(root, flags, new_names) if new_names else {}
        mcp_servers.change_server(name, typed, root)
        if changes:
            save_settings(changes)


def _new_names(root: Path, flags: Mapping[str, Any], old: str, new: str) -> dict[str, set[str]]:
    """For each tool's name, the names that take its place once the server `old` is called `new`."""
    with entered(Scope(root, dict(flags))) as scope:
        settings, tools = scope.settings, mcp_servers.server_tools()
    renamed = [(new if each.source == old else each.source, each.own_name) for each in tools]
    names = tool_names(renamed, settings.named_tools)
    found = {tool.name: {name} for tool, name in zip(tools, names, strict=True) if name != tool.name}
    if any(each.name == old and each.source != "user" for each in configured(root, flags)):
        # The repository's server of that name stays, and so do its settings.
        found = {name: {name, *others} for name, others in found.items()}
    # A server that is down lists no tools. Names that look like its own are copied, as they may be another's.
    prefix = plain_name(old, "")
    for name in settings.named_tools - {tool.name for tool in list_tools(root, flags)}:
        if name.startswith(prefix):
            found[name] = {name, plain_name(new, name.removeprefix(prefix))}
    return found


def _changed_lists(root: Path, flags: Mapping[str, Any], new_names: dict[str, set[str]]) -> dict[str, Any]:
    settings, places, changes = load_settings(root, flags), overrides(root, flags), {}
    for setting in TOOL_LISTS:
        listed = set(getattr(settings, setting))
        # An entry that an earlier server left under a new name must not apply to this server's tool.
        wanted = listed.difference(new_names, *new_names.values())
        wanted.update(*(names for name, names in new_names.items() if name in listed))
        if wanted != listed and setting in places:
            raise SetupError(f"{places[setting]} names tools of this server. Remove it, and try again.")
        if wanted != listed:
            changes[setting] = sorted(wanted) or None
    return changes
