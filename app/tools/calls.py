"""A tool call inside a run: which tools a stage offers, checking the arguments, and previewing a write."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, cast

from langchain_core.tools import StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel

from .. import tools
from ..core.errors import ToolError, describe_error
from ..core.models.native_calls import new_call as new_call
from ..core.scope import current_scope, emit, notify
from ..project.workspace import Change, Workspace
from ..schemas.events import ToolCall, ToolFailure, ToolResult
from ..schemas.transcript import Call
from .dialogue import DIALOGUE
from .files import PROPOSALS
from .search_providers import can_search
from .spellings import meant

SHELL = "run_terminal_command"
READING = ("read_file", "list_files", "find_files", "grep", "search_code")
EDITING = (*READING, *PROPOSALS, SHELL)
WEB = "web_search"
REWRITING = ("replace_in_file", "replace_symbol", "write_file")
"""The tools by which the focused rewrite makes its edits."""


def built_in() -> tuple[str, ...]:
    return (*EDITING, WEB) if can_search(current_scope().settings) else EDITING


def tool_named(name: str) -> StructuredTool:
    return cast("StructuredTool", getattr(tools, name))


@cache
def schemas(names: tuple[str, ...]) -> list[dict[str, Any]]:
    return [_schema(name) for name in names]


def _schema(name: str) -> dict[str, Any]:
    schema = convert_to_openai_tool(DIALOGUE.get(name) or tool_named(name))
    schema["function"]["name"] = name
    properties = schema["function"]["parameters"]["properties"]
    # It is honoured for a model that expects it, and not worth its room in every prompt.
    properties.pop("append", None)
    for each in properties.values():
        each.pop("default", None)
    return schema


def checked(call: Call) -> Call:
    """The call with its arguments in the tool's own types. Raises ToolError if the tool would not take it."""
    shape = DIALOGUE.get(call["name"]) or cast("type[BaseModel]", tool_named(call["name"]).args_schema)
    return {**call, "args": meant(call["name"], shape, call["args"])}


def preview(workspace: Workspace, call: Call) -> list[Change]:
    """Every edit of a run is previewed, so this is where the rewrite is held to the enabled tools."""
    if not current_scope().settings.is_enabled(name := call["name"]):
        reason = f"The edit needs {name}, which you have disabled. `enable {name}` allows it."
        notify(reason, once=True)
        raise ToolError(reason)
    return PROPOSALS[call["name"]](workspace, **call["args"])


@contextmanager
def announced(call: Call) -> Iterator[Callable[..., None]]:
    """Gives a call its events. Whatever ends it, it has one result: pass that to the yielded function."""
    emit(ToolCall(id=call["id"], name=call["name"], arguments=call["args"]))
    try:
        yield lambda result, ok=True: emit(
            ToolResult(id=call["id"], name=call["name"], content=result, ok=ok)
        )
    except BaseException as error:
        reason = describe_error(error) if isinstance(error, Exception) else "The task was stopped."
        emit(ToolFailure(id=call["id"], name=call["name"], content=reason))
        raise
