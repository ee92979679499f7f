"""A tool is named after its MCP server, so the settings follow when a server is renamed or removed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..core.config import changing, load_settings, overrides, save_settings
from ..core.errors import SetupError
from ..core.scope import Scope, entered
from ..core.settings import TOOL_LISTS
from . import mcp_servers
from .catalog import list_tools
from .mcp_servers.files import configured, saved_server
from .mcp_servers.naming import plain_name, tool_names


def edit_server(root: Path, flags: Mapping[str, Any], name: str, typed: mcp_servers.TypedServer) -> None:
    mcp_servers.typed_server(name)  # Refuses an unknown name before any server is started.
    new_names = _new_names(root, flags, name, typed.name) if typed.name != name else {}
    keeps_names = plain_name(name, "") == plain_name(typed.name, "")
    left = set() if keeps_names else _left_to_others(root, flags, name)
    with changing():
        changes = _changed_lists(root, flags, new_names, left)
        mcp_servers.change_server(name, typed, root)
        if changes:
            save_settings(changes)


def drop_server(root: Path, flags: Mapping[str, Any], name: str) -> None:
    saved_server(name)
    left = _left_to_others(root, flags, name)
    with changing():
        if changes := _changed_lists(root, flags, {}, left):
            save_settings(changes)
        mcp_servers.remove_server(name)


def _left_to_others(root: Path, flags: Mapping[str, Any], server: str) -> set[str]:
    """The names in the settings that a like-named server's tools could take over from this one's."""
    own = plain_name(server, "")
    others = [plain_name(each.name, "") for each in configured(root, flags) if each.name != server]
    if not own.startswith(tuple(others)):
        return set()
    theirs = {tool.name for tool in list_tools(root, flags) if tool.source != server}
    return {name for name in load_settings(root, flags).named_tools - theirs if name.startswith(own)}


def _new_names(root: Path, flags: Mapping[str, Any], old: str, new: str) -> dict[str, set[str]]:
    """For each tool's name, the names that take its place once the server `old` is called `new`."""
    with entered(Scope(root, dict(flags))) as scope:
        settings, tools = scope.settings, mcp_servers.server_tools()
    servers = configured(root, flags)
    called = {each.name: each.name for each in servers} | {old: new}
    listed: dict[str, list[str]] = {name: [] for name in called.values()}
    for tool in tools:
        listed[called[tool.source]].append(tool.own_name)
    names = tool_names(listed, settings)
    renamed = {tool.name: names[called[tool.source], tool.own_name] for tool in tools}
    found = {before: {after} for before, after in renamed.items() if after != before}
    if any(each.name == old and each.source != "user" for each in servers):
        # The repository's server of that name stays, and so do its settings.
        found = {name: {name, *others} for name, others in found.items()}
    # A server that is down lists no tools. Names that look like its own are copied, as they may be another's.
    prefix = plain_name(old, "")
    for name in settings.named_tools - {tool.name for tool in list_tools(root, flags)}:
        if name.startswith(prefix):
            found[name] = {name, plain_name(new, name.removeprefix(prefix))}
    return found


def _changed_lists(
    root: Path, flags: Mapping[str, Any], new_names: dict[str, set[str]], left: set[str]
) -> dict[str, Any]:
    """The names that are `left` to another server lose their permissions."""
    if not (new_names or left):
        return {}
    settings, places, changes = load_settings(root, flags), overrides(root, flags), {}
    for setting in TOOL_LISTS:
        listed = set(getattr(settings, setting))
        # An entry that an earlier server left under a new name must not apply to this server's tool.
        wanted = listed.difference(new_names, *new_names.values())
        wanted.update(*(names for name, names in new_names.items() if name in listed))
        if setting != "disabled_tools":
            wanted -= left & listed
        if wanted != listed and setting in places:
            raise SetupError(f"{places[setting]} names tools of this server. Remove it, and try again.")
        if wanted != listed:
            changes[setting] = sorted(wanted) or None
    return changes
