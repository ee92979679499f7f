"""Turns a plain typed function into a LangChain tool."""

from collections.abc import Callable
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import StructuredTool, ToolException
from pydantic import BaseModel

from ..core.errors import MiniCursorError, ToolError
from ..core.scope import current_scope
from ..project.workspace import Workspace
from .spellings import meant


class AgentTool(StructuredTool):
    """`func` raises its refusals, for the graph; `invoke` reports them in its result."""

    def _parse_input(
        self, tool_input: str | dict[str, Any], tool_call_id: str | None
    ) -> str | dict[str, Any]:
        if isinstance(tool_input, str):
            return super()._parse_input(tool_input, tool_call_id)
        try:
            return meant(self.name, cast("type[BaseModel]", self.args_schema), tool_input)
        except ToolError as error:
            raise ToolException(f"Refused: {error}") from error

    def _run(self, *args: Any, config: RunnableConfig, **kwargs: Any) -> Any:
        try:
            return super()._run(*args, config=config, **kwargs)
        except MiniCursorError as error:
            return f"Refused: {error}"


def tool_workspace() -> Workspace:
    """A tool's arguments are the model's, so it finds its folder itself: the run's, or the current one."""
    scope = current_scope()
    return Workspace(scope.root, scope.run_id)


def agent_tool(function: Callable[..., str]) -> StructuredTool:
    return AgentTool.from_function(function, handle_tool_error=True)
