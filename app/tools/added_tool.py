"""A tool that the user added, from an MCP server or a Python file."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..core.errors import ToolError

Started = Callable[[int], object]
"""Told the id of a process that was started for one call."""


class OutcomeUnknown(ToolError):
    """The call was sent and no answer came, so it may have had its effect."""


@dataclass(frozen=True)
class AddedTool:
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON schema."""
    source: str
    """The server's name, or the file's."""
    origin: str
    """What stands behind that name. Leave to run the tool ends when this changes."""
    run: Callable[[dict[str, Any], Started], str]
    """Raises ToolError if the tool fails."""
    read_only: bool = False
    destructive: bool = False
    own_name: str = ""
    """What its MCP server calls it."""
