"""Serves our tools to an MCP client on stdio."""

import asyncio
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from ... import __version__
from ...core.config import load_settings, repository_settings
from ...core.errors import MiniCursorError, ToolError
from ...core.exits import describe_error, filtered
from ...core.scope import Scope, entered
from ...schemas.events import Event, Notice
from ...tools import outside
from ...tools.mcp_servers import own_instructions
from ...tools.tool import Tool
from .consent import ask_person

Result = TypeVar("Result")
Context = ServerRequestContext[Any]


def serve(root: Path, flags: dict[str, Any]) -> None:
    load_settings(root, flags)  # A bad setting is reported at the start, not by every call.
    if (found := repository_settings(root)).guarded and not found.trusted:
        print(found.ignored(), file=sys.stderr)
    asyncio.run(_on_stdio(build_server(root, flags)))


async def _on_stdio(server: Server[Any]) -> None:
    # The SDK points descriptor 1 at stderr, but would give it back with printed text still in the buffer.
    async with stdio_server() as (reading, writing):
        with redirect_stdout(sys.stderr):
            await server.run(reading, writing, server.create_initialization_options())


def build_server(root: Path, flags: dict[str, Any]) -> Server[Any]:
    tools = _Tools(root, flags)
    return Server(
        "mini-cursor",
        version=__version__,
        title="Mini Cursor",
        instructions=own_instructions(root),
        on_list_tools=tools.on_list,
        on_call_tool=tools.on_call,
    )


@dataclass
class _Tools:
    root: Path
    flags: dict[str, Any]
    said: set[str] = field(default_factory=set)

    async def on_list(self, context: Context, params: object) -> types.ListToolsResult:
        tools = await self._in_thread(outside.offered, [])
        return types.ListToolsResult(tools=[_listed(tool) for tool in tools])

    async def on_call(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        events: list[Event] = []
        name, given = params.name, params.arguments or {}
        try:
            doubt = await self._in_thread(lambda: outside.doubt_about(name, given), events)
            if doubt and (waiting := await ask_person(context, params, _sendable(doubt))):
                return waiting
            text = await self._in_thread(lambda: outside.carry_out(name, given), events)
        except MiniCursorError as error:
            refusal = f"Refused: {error}" if isinstance(error, ToolError) else describe_error(error)
            return _result(refusal, events, is_error=True)
        return _result(text, events, is_error=False)

    async def _in_thread(self, work: Callable[[], Result], events: list[Event]) -> Result:
        scope = Scope(self.root, self.flags, emit=events.append, said=self.said)

        def scoped() -> Result:
            with entered(scope):
                return work()

        try:
            return await asyncio.to_thread(scoped)
        finally:
            # If the client cancelled or left, this is what stops a command that is still running.
            scope.cancel.set()


def _listed(tool: Tool) -> types.Tool:
    reads = tool.effect in ("reads", "reaches_out")
    hints = types.ToolAnnotations(
        read_only_hint=reads,
        destructive_hint=not reads,
        open_world_hint=tool.effect in ("runs", "reaches_out"),
    )
    return types.Tool(
        name=tool.name, description=tool.description, input_schema=tool.parameters, annotations=hints
    )


def _result(text: str, events: list[Event], *, is_error: bool) -> types.CallToolResult:
    texts = [text, *(f"Note: {event.content}" for event in events if isinstance(event, Notice))]
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=_sendable(each)) for each in texts], is_error=is_error
    )


def _sendable(text: str) -> str:
    """Without secrets. A file name that is not valid Unicode could not be written as JSON."""
    return filtered(text).encode(errors="backslashreplace").decode()
