"""opencode's and Zed's lists of MCP servers, as entries of an `mcpServers` mapping."""

import json
import re
from typing import Any

from ...core.scope import notify

_KEPT = ("command", "args", "env", "envFile", "cwd", "url", "headers", "disabled")


def converted_servers(document: dict[str, Any]) -> dict[str, Any] | None:
    """None for a document in neither form."""
    match document:
        case {"mcpServers": _} | {"mcp": {"command": _} | {"url": _}}:
            return None
        case {"context_servers": dict(servers)} | {"mcp": {"servers": dict(servers)} | dict(servers)}:
            return _entries(servers)
    return None


def _entries(servers: dict[str, Any]) -> dict[str, Any]:
    entries = {}
    for name, given in servers.items():
        entry = _converted(given) if isinstance(given, dict) else {}
        if not ("command" in entry or "url" in entry):
            notify(f"{name} is left out: it has no command or url, as when an editor's extension runs it.")
        elif "{file:" in json.dumps(entry):
            notify(f"{name} is left out: write {{env:NAME}} in place of its {{file:...}}.")
        else:
            entries[name] = entry
    return entries


def _converted(given: dict[str, Any]) -> dict[str, Any]:
    entry = {"env": given.get("environment"), "disabled": given.get("enabled") is False, **given}
    match given.get("command"):
        case [program, *arguments]:
            entry |= {"command": program, "args": arguments}
        case {"path": program}:  # Zed's earlier form.
            entry |= {**given["command"], "command": program}
    text = json.dumps({key: entry[key] for key in _KEPT if entry.get(key)})
    return dict(json.loads(re.sub(r"(?<!\$)\{env:", "${env:", text)))
