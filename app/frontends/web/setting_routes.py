"""Settings, tools and MCP servers. A change is saved in the user's config, and applies from the next step."""

from typing import Annotated

from fastapi import APIRouter, Body

from ...core import config
from ...core.settings import Settings
from ...tools import catalog, mcp_servers
from .access import TOKEN
from .bodies import ShownSettings, Switch, Values
from .hub import Root, TheHub

router = APIRouter()


@router.get("/settings")
def read_settings(hub: TheHub, root: Root) -> ShownSettings:
    """The settings in force. A key that is set shows as `(hidden)`."""
    return ShownSettings(
        values=config.shown_settings(root, hub.flags), overridden=config.overrides(root, hub.flags)
    )


@router.patch("/settings", dependencies=TOKEN)
def change_settings(
    hub: TheHub, root: Root, values: Annotated[Values, Body(examples=[{"max_steps": 40}])]
) -> ShownSettings:
    """Save the settings that are named. `null` returns one to its default."""
    # A client that sends back what it has read must not overwrite a key, or an address's login.
    shown = config.shown_settings(root, hub.flags) if values.keys() & _masked() else {}
    changed = {
        config.setting_named(name): value
        for name, value in values.items()
        if value is None or name not in _masked() or value != shown[name]
    }
    config.save_settings(changed)
    return read_settings(hub, root)


def _masked() -> set[str]:
    return {name for name in Settings.model_fields if config.is_key(name) or name.endswith("base_url")}


@router.get("/tools")
def list_tools(hub: TheHub, root: Root) -> list[catalog.ToolInfo]:
    """Every tool, with those of the MCP servers."""
    return catalog.list_tools(root, hub.flags)


@router.patch("/tools", status_code=204, dependencies=TOKEN)
def switch_all_tools(hub: TheHub, root: Root, body: Switch) -> None:
    """Switch all tools on or off, and those that are added later too."""
    catalog.set_all(root, hub.flags, body.enabled)


@router.patch("/tools/{name}", status_code=204, dependencies=TOKEN)
def switch_tool(hub: TheHub, root: Root, name: str, body: Switch) -> None:
    """Switch one tool on or off."""
    catalog.set_enabled(root, hub.flags, name, body.enabled)


@router.get("/mcp-servers")
def list_servers(hub: TheHub, root: Root) -> list[mcp_servers.ServerState]:
    """Connects to each server, and says how it stands."""
    return mcp_servers.server_states(root, hub.flags)


@router.put("/mcp-servers/{name:path}", status_code=204, dependencies=TOKEN)
def save_server(
    name: str, entry: Annotated[Values, Body(examples=[{"command": "uvx", "args": ["mcp-server-time"]}])]
) -> None:
    """Add or replace a server of the user's. The body is its entry in an `mcpServers` mapping."""
    mcp_servers.save_server(name, entry)


@router.delete("/mcp-servers/{name:path}", status_code=204, dependencies=TOKEN)
def remove_server(name: str) -> None:
    """Remove a server of the user's."""
    mcp_servers.remove_server(name)
