"""Settings, tools and MCP servers. A change is saved in the user's config, and applies from the next step."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body

from ...core import config, config_faults
from ...core.errors import MiniCursorError, SetupError
from ...core.llm import model_profile, ollama_models
from ...core.models.compatible_api import CompatibleApi
from ...core.scope import Scope, entered, showing_notices
from ...core.settings import Settings
from ...setup import ensure_server
from ...setup.diagnosis import check_embeddings
from ...setup.probe import ask
from ...tools import catalog, mcp_servers
from ...tools.server_renaming import drop_server, edit_server
from .bodies import Values
from .hub import Hub, Root, TheHub
from .setting_bodies import Connection, Models, ServerForm, ShownSettings, Switch

router = APIRouter()
Unsaved = Annotated[Values, Body(examples=[{"max_steps": 40}])]


@router.get("/settings")
def read_settings(hub: TheHub, root: Root) -> ShownSettings:
    """The settings in force. A key that is set shows as `(hidden)`."""
    values, problems = config_faults.values_and_problems(root, hub.flags)
    return ShownSettings(
        values=values,
        overridden=config.overrides(root, hub.flags),
        withheld=config.withheld_keys(root, hub.flags),
        problems=problems,
        ignored=_ignored(root),
    )


def _ignored(root: Path) -> list[str]:
    notices: list[str] = []
    with showing_notices(root, {}, notices.append):
        servers = mcp_servers.repository_servers(root)
    if servers.entries and not servers.trusted():
        notices.append(servers.ignored())
    dotenv = config.repository_settings(root)
    if dotenv.guarded and not dotenv.trusted:
        notices.append(dotenv.ignored())
    return notices


@router.patch("/settings")
def change_settings(hub: TheHub, root: Root, values: Unsaved) -> ShownSettings:
    """Save the settings that are named. `null` returns one to its default."""
    config.save_settings(_changed(hub, root, values))
    return read_settings(hub, root)


@router.get("/settings/bad-lines")
def list_bad_lines() -> list[int]:
    """The numbers of the lines that keep the config from loading."""
    return config_faults.bad_lines()


@router.delete("/settings/bad-lines", status_code=204)
def comment_out_bad_lines() -> None:
    """Turns those lines into comments."""
    config_faults.comment_out_bad_lines()


@router.post("/settings/models")
def list_models(hub: TheHub, root: Root, values: Unsaved) -> Models:
    """The models that the servers would offer with these settings. Nothing is saved."""
    settings, models = _tried(hub, root, values), Models(ollama=[], openai=[])
    with suppress(MiniCursorError):
        ensure_server(settings)
        models.ollama = ollama_models(settings)
    with suppress(MiniCursorError):
        if settings.openai_base_url:
            models.openai = sorted(CompatibleApi(settings.openai_base_url, settings.openai_api_key).models())
    return models


@router.post("/settings/test")
def test_connection(hub: TheHub, root: Root, values: Unsaved) -> Connection:
    """Has the model write one token with these settings, and tries the embedding model. Nothing is saved."""
    settings = _tried(hub, root, values)
    with entered(Scope(root, hub.flags)) as scope:
        ensure_server(settings)
        profile = model_profile(settings)
        embeddings = check_embeddings(settings)
        ask(scope, settings, "Say hello.", max_tokens=1)
    return Connection(
        server=profile.backend,
        model=settings.chat_model,
        window=profile.window,
        embeds=embeddings.level == "ok",
        embeddings=embeddings.text,
    )


def _tried(hub: Hub, root: Path, values: dict[str, Any]) -> Settings:
    return config.settings_if_saved(root, hub.flags, _changed(hub, root, values))


def _changed(hub: Hub, root: Path, values: dict[str, Any]) -> dict[str, Any]:
    """A client that sends back what it has read must not overwrite a key, or an address's login."""
    named = {config.setting_named(name): value for name, value in values.items()}
    shown = config_faults.values_and_problems(root, hub.flags)[0] if named.keys() & _masked() else {}
    # A withheld key reads as null too, which must not remove it when all the settings are sent back.
    is_echo = named.keys() == shown.keys()
    changed = {
        name: value
        for name, value in named.items()
        if name not in _masked() or value != shown[name] or (value is None and not is_echo)
    }
    for name, value in changed.items():
        if config.is_key(name) and config.HIDDEN in str(value):
            raise SetupError(f"Give the whole of {name}, without {config.HIDDEN}.")
    return changed


def _masked() -> set[str]:
    return {name for name in Settings.model_fields if config.is_key(name) or name.endswith("base_url")}


@router.get("/tools")
def list_tools(hub: TheHub, root: Root) -> list[catalog.ToolInfo]:
    """Every tool, with those of the MCP servers."""
    return catalog.list_tools(root, hub.flags)


@router.patch("/tools", status_code=204)
def switch_all_tools(hub: TheHub, root: Root, body: Switch) -> None:
    """Switch all tools on or off, and those that are added later too."""
    catalog.set_all(root, hub.flags, body.enabled)


@router.patch("/tools/{name}", status_code=204)
def switch_tool(hub: TheHub, root: Root, name: str, body: Switch) -> None:
    """Switch one tool on or off."""
    catalog.set_enabled(root, hub.flags, name, body.enabled)


@router.get("/mcp-servers")
def list_servers(hub: TheHub, root: Root) -> list[mcp_servers.ServerState]:
    """Connects to each server, and says how it stands."""
    return mcp_servers.server_states(root, hub.flags)


@router.post("/mcp-servers", status_code=204)
def add_server(root: Root, body: ServerForm) -> None:
    """Add a server of the user's. A name that is taken is refused."""
    mcp_servers.add_server(mcp_servers.TypedServer(**dict(body)), root)


@router.put("/mcp-servers/{name:path}", status_code=204)
def save_server(
    root: Root,
    name: str,
    entry: Annotated[Values, Body(examples=[{"command": "uvx", "args": ["mcp-server-time"]}])],
) -> None:
    """Add or replace a server of the user's. The body is its entry in an `mcpServers` mapping."""
    mcp_servers.save_server(name, mcp_servers.anchored_entry(entry, root))


@router.get("/mcp-servers/{name:path}")
def read_server(name: str) -> ServerForm:
    """A server of the user's, with its keys hidden."""
    return ServerForm(**vars(mcp_servers.typed_server(name)))


@router.patch("/mcp-servers/{name:path}", status_code=204)
def change_server(hub: TheHub, root: Root, name: str, body: ServerForm) -> None:
    """Edit or rename it. Its tools keep their settings."""
    edit_server(root, hub.flags, name, mcp_servers.TypedServer(**dict(body)))


@router.delete("/mcp-servers/{name:path}", status_code=204)
def remove_server(hub: TheHub, root: Root, name: str) -> None:
    """Remove a server of the user's."""
    drop_server(root, hub.flags, name)
