"""The servers that this process has started. One that hangs or dies is started afresh for its next call."""

import atexit
import json
import threading
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...core.config import load_settings
from ...core.errors import ToolError
from ...core.exits import filtered
from ...core.images import decoded
from ...core.scope import current_scope, notify
from ...core.secrets import PLACEHOLDER
from ...core.settings import Settings
from ...services.attachments import image_result
from ..added_tool import AddedTool, Started
from .entries import Server
from .files import configured, neutral_folder, outranked, saved_servers
from .naming import tool_names
from .own_server import own_instructions

if TYPE_CHECKING:
    from mcp.types import Tool

    from .connection import Connection

_REFRESH_SECONDS = 10


@dataclass(frozen=True)
class ServerState:
    """It holds no secret."""

    name: str
    target: str
    source: str
    """`user`, `editor`, or the repository's file."""
    status: str
    """`connected`, `disabled`, `not trusted`, or `not used: ` or `failed: ` and the cause."""
    tools: list[str]


@dataclass
class _Held:
    connection: "Connection"
    root: Path | None
    """The folder for which it was started. None for an editor's, which belongs to a conversation."""
    occasions: set[str] = field(default_factory=set)
    """The tasks for which it was checked. Within one, only a call starts it again."""


_held: dict[str, _Held] = {}
_ending: list["Connection"] = []
_lock = threading.Lock()


def server_states(root: Path, flags: Mapping[str, Any] | None = None) -> list[ServerState]:
    """Connects to each server, and tries those again that had failed."""
    saved_servers()  # Asked for by name, a list that cannot be read is an error.
    found = _survey(root, flags or {}, uuid.uuid4().hex, load_settings(root, flags))
    found += [(each, each.problem, []) for each in outranked([server for server, _, _ in found], root)]
    return [
        ServerState(server.name, server.target, server.source, status, [tool.name for tool in tools])
        for server, status, tools in found
    ]


def server_tools() -> list[AddedTool]:
    scope, found = current_scope(), []
    for server, status, tools in _survey(scope.root, scope.flags, scope.run_id or "", scope.settings):
        if status.startswith("failed"):
            notify(f"The MCP server {server.name} {status}. Its tools are left out.", once=True)
        found += tools
    return found


def server_instructions() -> dict[str, str]:
    """By name, what each running server says of its tools, if any of them is enabled. It starts none."""
    scope, found = current_scope(), {}
    servers = configured(scope.root, scope.flags) if _held else []
    running = {server.name: held.connection for server in servers if (held := _held.get(server.identity))}
    statuses = [(each, *_status(each, running.get(each.name), scope.root, seconds=0)) for each in servers]
    for server, _, tools in _named(statuses, scope.settings):
        is_used = any(scope.settings.is_enabled(each.name) for each in tools)
        if is_used and (text := running[server.name].instructions):
            found[server.name] = running[server.name].entry.hide(text.encode(errors="replace").decode())
    return found


def close_servers() -> None:
    with _lock:
        connections = [*_ending, *(each.connection for each in _held.values())]
        _held.clear()
        _ending.clear()
    for connection in connections:
        connection.close()
    for connection in connections:
        connection.join()


def _survey(
    root: Path, flags: Mapping[str, Any], occasion: str, settings: Settings
) -> list[tuple[Server, str, list[AddedTool]]]:
    servers, seconds = configured(root, flags), settings.mcp_start_timeout
    _stop_others(root, {server.identity for server in servers})
    # All are begun before any is waited for, so that slow ones share one wait.
    begun = [(server, _connection(server, root, occasion, seconds)) for server in servers]
    statuses = [(server, *_status(server, connection, root, seconds)) for server, connection in begun]
    return _named(statuses, settings)


def _named(
    statuses: list[tuple[Server, str, list["Tool"]]], settings: Settings
) -> list[tuple[Server, str, list[AddedTool]]]:
    listed = {server.name: dict.fromkeys(tool.name for tool in tools) for server, _, tools in statuses}
    names = tool_names(listed, settings)
    return [
        (server, status, [_added(server, tool, names[server.name, tool.name]) for tool in tools])
        for server, status, tools in statuses
    ]


def _status(
    server: Server, connection: "Connection | None", root: Path, seconds: float
) -> tuple[str, list["Tool"]]:
    if connection is None:
        return server.problem, []
    connection.wait_until_started(seconds)
    # A server that was lost during the task keeps its tools, since a call starts it again.
    if not (connection.is_ready or connection.tools):
        return f"failed: {connection.problem or f'it has not started in {seconds:g} s'}", []
    # Editors pass on the entry that `init` printed. An edit through it would wait for our own lock.
    if connection.instructions == own_instructions(root):
        return "not used: it is Mini Cursor on this folder, whose tools are built in", []
    return "connected", connection.tools


def _stop_others(root: Path, wanted: set[str]) -> None:
    """Those that were removed or changed, or are no longer trusted."""
    with _lock:
        for identity in [key for key, held in _held.items() if held.root == root and key not in wanted]:
            _ending.append(_held.pop(identity).connection)
            _ending[-1].close()


def _connection(server: Server, root: Path, occasion: str, seconds: float) -> "Connection | None":
    if server.entry is None:
        return None
    from .connection import Connection

    known = _held.get(server.identity)
    if known and occasion not in known.occasions:
        known.connection.refresh(min(seconds, _REFRESH_SECONDS))
    with _lock:
        held = _held.get(server.identity)
        if held is None or (held.connection.problem and occasion not in held.occasions):
            with suppress(OSError):  # The server will say that it has no folder to start in.
                neutral_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
            _ending.extend([held.connection] if held else [])
            held = _Held(Connection(server.entry), None if server.source == "editor" else root)
            _held[server.identity] = held
            atexit.unregister(close_servers)
            atexit.register(close_servers)
        held.occasions.add(occasion)
        return held.connection


def _answering(server: Server) -> "Connection":
    """The server's connection, or a new one if the server is hung or dead."""
    from .connection import Connection

    held, seconds = _held.get(server.identity), current_scope().settings.mcp_start_timeout
    if held is None:
        raise ToolError("Its server is gone: it was stopped.")
    old = held.connection
    old.refresh(min(seconds, _REFRESH_SECONDS))
    if old.problem:
        notify(f"The MCP server {server.name} failed: {old.problem}. Starting it afresh.")
        old.join()  # Its process may hold a port or a lock that the new one needs.
        with _lock:
            if held.connection is old and _held.get(server.identity) is held:
                held.connection = Connection(old.entry, old.tools)
    held.connection.wait_until_started(seconds)
    return held.connection


def _added(server: Server, tool: "Tool", name: str) -> AddedTool:
    hints = tool.annotations
    read_only = bool(hints and hints.read_only_hint)
    return AddedTool(
        name=name,
        description=tool.description or tool.title or "",
        parameters=tool.input_schema,
        source=server.name,
        origin=server.identity,
        run=partial(_call, server, tool.name, read_only),
        read_only=read_only,
        destructive=bool(hints and hints.destructive_hint and not hints.read_only_hint),
        own_name=tool.name,
    )


def _call(server: Server, name: str, read_only: bool, arguments: dict[str, Any], _: Started) -> str:
    connection = _answering(server)
    if read_only or connection.entry.url:
        arguments = filtered(arguments)
    if not read_only and (mark := PLACEHOLDER.search(json.dumps(arguments))):
        raise ToolError(f"This tool gets no secrets, and would store {mark[0]} in place of one.")
    result = connection.call(name, arguments, current_scope().settings.tool_timeout)
    text = "\n".join(_as_text(block.model_dump(mode="json")) for block in result.content)
    if result.structured_content is not None and not _says_the_same(text, result.structured_content):
        text = f"{text}\n{json.dumps(result.structured_content, ensure_ascii=False)}".strip()
    if result.is_error:
        raise ToolError(connection.entry.hide(text) or "The tool failed, and gave no reason.")
    return connection.entry.hide(text)


def _says_the_same(text: str, data: Any) -> bool:
    """Most servers send their data twice, and many wrap a lone value, as in `{"result": 3}`."""
    value = next(iter(data.values())) if isinstance(data, dict) and len(data) == 1 else data
    blocks = value if isinstance(value, list) else [value]
    as_blocks = "".join(
        each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in blocks
    )
    printed = (as_blocks, json.dumps(data), json.dumps(data, ensure_ascii=False))
    return bool(text) and "".join(text.split()) in ("".join(each.split()) for each in printed)


def _as_text(block: dict[str, Any]) -> str:
    content = block.get("resource") or block
    if isinstance(content.get("text"), str):
        return str(content["text"])
    if block["type"] == "resource_link":
        return f"{block['name']}: {block['uri']}"
    kind = content.get("mime_type") or block["type"]
    if kind.startswith("image"):
        return image_result(kind, decoded(content.get("data") or content.get("blob") or ""))
    return f"({kind} left out: only text can be read)"
