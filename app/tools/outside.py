"""A call from outside a run: from a program, or another program's model. It counts as approved."""

from functools import cache
from typing import Any

from langchain_core.tools import StructuredTool, ToolException

from ..core.errors import MiniCursorError, ToolError
from ..core.exits import filtered
from ..core.scope import current_scope
from ..project.known_secrets import learn_secrets
from ..project.workspace import Workspace, diff_for_model, protected
from ..services.permissions import warning_outside_a_run
from .fetch_page import fetch_page
from .registry import PUBLIC, built_in
from .spellings import Arguments
from .tool import Tool, ToolContext, arguments_of


def offered() -> list[Tool]:
    """Only ours: the client can reach another server's tools itself. Only a run can ask about a page."""
    settings = current_scope().settings
    return [each for each in built_in(settings) if settings.is_enabled(each.name) and each is not fetch_page]


def doubt_about(name: str, given: Arguments) -> str | None:
    """Why a person must agree to the call first. Raises ToolError if nobody could allow it."""
    tool, context = _offered_tool(name), _context()
    preview = tool.preview(context, tool.parse(context, given))
    if guarded := protected(context.workspace.root, (change.path for change in preview.changes)):
        return f"This changes {', '.join(guarded)}, which is protected.\n{diff_for_model(preview.changes)}"
    warning = warning_outside_a_run(context.workspace, preview)
    warning = warning or (f"It may change {', '.join(preview.guarded)}." if preview.guarded else "")
    return f"{preview.about}\n{warning}".strip() if warning else None


def carry_out(name: str, given: Arguments) -> str:
    """Only after `doubt_about`, and a person's yes if it found one."""
    tool, context = _offered_tool(name), _context()
    return tool.run(context, tool.parse(context, given)).text


class _PublicTool(StructuredTool):
    def _parse_input(self, tool_input: str | Arguments, tool_call_id: str | None) -> str | Arguments:
        """LangChain would drop an unknown argument, and does not know other agents' spellings."""
        if isinstance(tool_input, str):
            return super()._parse_input(tool_input, tool_call_id)
        try:
            return PUBLIC[self.name].parse(_context(), tool_input)
        except MiniCursorError as error:
            raise ToolException(filtered(f"Refused: {error}")) from error


@cache
def langchain_tool(name: str) -> StructuredTool:
    """The tool as `mini_cursor.tools` offers it. It reports a refusal in its result."""
    tool = PUBLIC[name]
    shape = arguments_of(tool.function)

    def call(*values: Any, **named: Any) -> str:
        arguments = dict(zip(shape.model_fields, values, strict=False)) | named
        try:
            context = _context()
            preview = tool.preview(context, arguments) if tool.effect == "runs" else None
            if preview and (warning := warning_outside_a_run(context.workspace, preview)):
                raise ToolError(f"The command was not run. {warning}")
            return filtered(tool.run(context, arguments).text)
        except MiniCursorError as error:
            return filtered(f"Refused: {error}")

    return _PublicTool(
        name=name, description=tool.description, args_schema=shape, func=call, handle_tool_error=True
    )


def _offered_tool(name: str) -> Tool:
    tools = {each.name: each for each in offered()}
    if name in tools:
        return tools[name]
    if name in PUBLIC and not current_scope().settings.is_enabled(name):
        raise ToolError(f"The user has disabled {name}.")
    raise ToolError(f"There is no tool {name[:60]}. The tools are: {', '.join(tools)}.")


def _context() -> ToolContext:
    scope = current_scope()
    learn_secrets(scope.root)
    return ToolContext(Workspace(scope.root, scope.run_id), scope.settings)
