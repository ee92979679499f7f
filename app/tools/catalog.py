"""Every tool that there is, and switching them on and off. The choice is saved in the user's config."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from ..core.config import changing, load_settings, overrides, save_settings
from ..core.errors import SetupError
from ..core.scope import Scope, current_scope, entered
from .explore import explore
from .registry import all_tools
from .tool import BUILT_IN

_SETTINGS = ("tool_mode", "enabled_tools", "disabled_tools")


@dataclass(frozen=True)
class ToolInfo:
    name: str
    description: str
    source: str
    """`built-in`, an MCP server's name, or a Python file's."""
    enabled: bool


def list_tools(root: Path, flags: Mapping[str, Any] | None = None) -> list[ToolInfo]:
    """Connects to the MCP servers. Inside `entered(scope)`, that scope is told of any that fail."""
    with entered(Scope(root, dict(flags or {}), emit=current_scope().emit)) as scope:
        settings = scope.settings
        return [
            ToolInfo(each.name, each.description, each.source, settings.is_enabled(each.name))
            for each in chain(*all_tools(settings, [explore]))
        ]


def set_enabled(root: Path, flags: Mapping[str, Any] | None, name: str, enabled: bool) -> list[str]:
    """`name` is a tool's, or that of a server or file for all of its tools. Returns the tools' names."""
    _require_config_decides(root, flags)
    names = _tools_called(name.strip(), list_tools(root, flags), load_settings(root, flags).disabled_tools)
    with changing():
        settings = load_settings(root, flags)
        on, off = set(settings.enabled_tools) - set(names), set(settings.disabled_tools) - set(names)
        (on if enabled else off).update(names)
        save_settings({"enabled_tools": sorted(on) or None, "disabled_tools": sorted(off) or None})
    return names


def set_all(root: Path, flags: Mapping[str, Any] | None, enabled: bool) -> None:
    """It covers tools that are added later too, so it sets the mode."""
    _require_config_decides(root, flags)
    save_settings(dict.fromkeys(_SETTINGS) | {"tool_mode": "all" if enabled else "selective"})


def set_mode(mode: str) -> None:
    _require_config_decides(current_scope().root, current_scope().flags, ("tool_mode",))
    save_settings({"tool_mode": mode})


def _require_config_decides(
    root: Path, flags: Mapping[str, Any] | None, settings: tuple[str, ...] = _SETTINGS
) -> None:
    if places := [place for name, place in overrides(root, flags).items() if name in settings]:
        raise SetupError(f"{places[0]} decides which tools are on. Remove it, and try again.")


def _tools_called(word: str, tools: list[ToolInfo], disabled: tuple[str, ...]) -> list[str]:
    name, known = word.replace("-", "_"), [tool.name for tool in tools]
    if name in known or name in disabled:
        return [name]
    if whole := [tool.name for tool in tools if word and tool.source == word]:
        return whole
    endings = [each.name for each in tools if each.source != BUILT_IN and each.name.endswith(f"_{name}")]
    if len(endings) == 1:
        return endings
    close = endings or difflib.get_close_matches(name, known)
    raise SetupError(
        f"There is no tool {word[:80]}." + (f" Did you mean {' or '.join(close)}?" if close else "")
    )
