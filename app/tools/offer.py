"""Which tools the model is shown, within a fixed size however many the user has added."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ..core.errors import ToolError
from ..core.llm import current_model
from ..core.scope import current_scope, notify
from ..core.tokens import listed
from ..schemas.transcript import Call
from .added import OTHER, added_tools
from .added_tool import AddedTool
from .calls import EDITING, WEB, built_in, checked, schemas
from .dialogue import DIALOGUE
from .json_arguments import typed_arguments
from .slim import brief, slim_schema

Schema = dict[str, Any]

FIXED_CHARACTERS = 4000
"""For the system text and the tools' schemas together."""
_MINOR = (WEB, "list_files", "rename_symbol", "delete_file", "move_file", "find_files")
"""Ours that give way to the user's own tools, the last first."""
_NAMES_CHARACTERS = 120
_MATCHES = 3


@dataclass(frozen=True)
class Available:
    """A tool that the model may call."""

    schema: Schema
    added: AddedTool | None = None

    @property
    def name(self) -> str:
        return str(self.schema["function"]["name"])


def offer(system: str, task: str) -> list[Schema]:
    """The same for every stage. Those that do not fit are reached through `other_tool`."""
    tools = list(available().values())
    room = FIXED_CHARACTERS - len(system) - len(current_scope().settings.system_prompt) - 2
    if _size(tools) <= room or all(tool.name in (*EDITING, *DIALOGUE) for tool in tools):
        return [tool.schema for tool in tools]
    room -= len(json.dumps(_other("x" * _NAMES_CHARACTERS))) + 2
    chosen: list[Available] = []
    are_few = _size(tool for tool in tools if tool.name not in _MINOR) <= room
    ranked = sorted(tools, key=lambda tool: _rank(tool, task, are_few))
    for tool in ranked:
        if _is_core(tool) or _size([*chosen, tool]) <= room:
            chosen.append(tool)
    left = [tool.name for tool in ranked if tool not in chosen]
    if not left:  # The user's own system prompt has taken the room.
        return [tool.schema for tool in tools]
    notify(
        "To keep the prompt short, the model must look up these tools before it uses them: "
        f"{listed(left, 6)}.",
        once=True,
    )
    names = brief(", ".join(left), _NAMES_CHARACTERS - 4)
    return [*(tool.schema for tool in tools if tool in chosen), _other(names)]


def available() -> dict[str, Available]:
    enabled = current_scope().settings.is_enabled
    ours = [Available(schemas((name,))[0]) for name in _ours() if enabled(name) or name in DIALOGUE]
    added = [Available(slim_schema(tool), tool) for tool in added_tools().values() if enabled(tool.name)]
    return {tool.name: tool for tool in (*ours, *added)}


def has_tools() -> bool:
    """Whether the user has left any tool enabled."""
    return any(map(current_scope().settings.is_enabled, EDITING)) or bool(available().keys() - DIALOGUE)


def admitted(call: Call) -> tuple[Call, AddedTool | None]:
    """The call with its arguments in the tool's own types. Raises ToolError if there is no such tool."""
    name = call["name"]
    if not current_scope().settings.is_enabled(name) and name in built_in():
        raise ToolError(f"The user has disabled {name}.")
    if name in _ours():
        return checked(call), None
    tools = available()
    if name not in tools:
        raise ToolError(f"There is no tool {name[:60]} here. The tools are: {listed(list(tools), 20)}.")
    tool = tools[name].added
    assert tool is not None
    try:
        return {**call, "args": typed_arguments(tool, call["args"])}, tool
    except ToolError as error:
        raise ToolError(f"{error}\n{_manual(tools[name])}") from None


def unwrapped(call: Call) -> Call:
    """The call that one to `other_tool` stands for. One that only looks for tools stays as it is."""
    name, arguments = call["args"].get("name"), call["args"].get("arguments")
    tool = available().get(name) if call["name"] == OTHER and isinstance(name, str) else None
    if tool is None or (arguments is None and tool.schema["function"]["parameters"].get("properties")):
        return call
    if stray := sorted(call["args"].keys() - {"name", "arguments"}):
        raise ToolError(f"Put {listed(stray)} inside `arguments`.\n{_manual(tool)}")
    try:
        arguments = json.loads(arguments or "{}") if isinstance(arguments, str) else arguments or {}
    except ValueError:
        arguments = None
    if not isinstance(arguments, dict):
        raise ToolError(f"The arguments should be a JSON object.\n{_manual(tool)}")
    return {**call, "name": tool.name, "args": arguments}


def look_up(words: str) -> str:
    tools = available()
    others = [tool for tool in tools.values() if not _is_core(tool)]
    close = sorted(
        (tool for tool in others if _relevance(tool, words)), key=lambda tool: -_relevance(tool, words)
    )
    if found := [tools[words]] if words in tools else close[:_MATCHES]:
        return "\n".join(
            [f"Call {OTHER} again with one of these names and its arguments.", *map(_manual, found)]
        )
    return f"No tool matches. There are: {listed([tool.name for tool in others], 60) or 'no others'}."


def is_named(tool: AddedTool, task: str) -> bool:
    names = (tool.name, tool.short_name, tool.source.removesuffix(".py"))
    patterns = (re.escape(name).replace("_", "[_-]") for name in names)
    return any(re.search(rf"(?<![\w-]){pattern}(?![\w-])", task, re.IGNORECASE) for pattern in patterns)


def _ours() -> list[str]:
    return [*built_in(), *(DIALOGUE if current_model().explores else ())]


def _is_core(tool: Available) -> bool:
    return tool.added is None and tool.name not in _MINOR


def _rank(tool: Available, task: str, are_few: bool) -> tuple[int, int]:
    """Of many added tools, only those that fit the task come before our minor ones."""
    if not tool.added:
        return (0, 0) if _is_core(tool) else (3, _MINOR.index(tool.name))
    relevance = _relevance(tool, task)
    if is_named(tool.added, task):
        return 1, -relevance
    return 2 if relevance or are_few else 4, -relevance


def _relevance(tool: Available, text: str) -> int:
    wanted = _words(text)
    return 3 * len(wanted & _words(tool.name)) + len(wanted & _words(tool.schema["function"]["description"]))


def _words(text: str) -> set[str]:
    words = re.findall(r"[^\W_]{3,}", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    return {word.removesuffix("s") for word in words} - {"the", "and", "for", "with", "that", "tool"}


def _size(tools: Iterable[Available]) -> int:
    return len(json.dumps([tool.schema for tool in tools]))


def _manual(tool: Available) -> str:
    schema = slim_schema(tool.added, whole=True) if tool.added else tool.schema
    return brief(json.dumps(schema["function"], ensure_ascii=False), 3000)


def _other(names: str) -> Schema:
    described = {
        "name": OTHER,
        "description": f"Call another tool. With no arguments, look it up. Names: {names}",
    }
    properties = {"name": {"type": "string"}, "arguments": {"type": "object"}}
    parameters = {"properties": properties, "required": ["name"], "type": "object"}
    return {"type": "function", "function": described | {"parameters": parameters}}
