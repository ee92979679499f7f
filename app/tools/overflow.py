"""Added tools whose schemas would crowd the window are listed by name, and called through `other_tool`."""

import json
from collections.abc import Sequence
from itertools import accumulate

from ..core.errors import ToolError
from ..core.scope import notify
from ..core.tokens import estimate_tokens, listed, shorten
from ..schemas.transcript import Call
from .tool import Tool, ToolContext

OTHER = "other_tool"
_PARAMETERS = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "arguments": {"type": "object"}},
    "required": ["name"],
}


def within_window(added: Sequence[Tool], window: int) -> list[Tool]:
    """The schemas of added tools may fill a quarter of the window."""
    sizes = accumulate(estimate_tokens(json.dumps(each.schema)) for each in added)
    count = sum(size <= window // 4 for size in sizes)
    rest = added[count:]
    if not rest:
        return list(added)
    names = listed([each.name for each in rest], 6)
    notify(f"The added tools crowd the window, so the model must look these up first: {names}.", once=True)
    return [*added[:count], other_tool(rest, window // 16)]


def other_tool(tools: Sequence[Tool], tokens: int = 0) -> Tool:
    """`tokens` is the room for the names in its description."""

    def look_up(context: ToolContext, name: str) -> str:
        matches = [each for each in tools if each.name == name]
        matches = matches or [
            each for each in tools if name.lower() in f"{each.name} {each.description}".lower()
        ]
        if not matches:
            return f"No tool matches. There are: {', '.join(each.name for each in tools) or 'no others'}."
        manuals = "\n".join(json.dumps(each.schema["function"], ensure_ascii=False) for each in matches)
        return f"Call {OTHER} again with a name and its arguments.\n{shorten(manuals, context.window // 8)}"

    names = shorten(", ".join(each.name for each in tools), tokens)
    description = f"Call another tool. With no arguments, look it up. Names: {names}"
    return Tool(
        OTHER,
        description,
        _PARAMETERS,
        "reads",
        look_up,
        lambda _, given: {"name": str(given.get("name", ""))},
    )


def unwrapped(call: Call, added: Sequence[Tool]) -> Call:
    """The call that one to `other_tool` stands for. A look-up, or any other call, stays as it is."""
    name, arguments = call["args"].get("name"), call["args"].get("arguments")
    tool = next((each for each in added if call["name"] == OTHER and each.name == name), None)
    if tool is None:
        return call
    if stray := sorted(call["args"].keys() - {"name", "arguments"}):
        raise ToolError(f"Put {listed(stray)} inside `arguments`.")
    if arguments is None and tool.parameters["properties"]:
        return call
    try:
        arguments = json.loads(arguments or "{}") if isinstance(arguments, str) else arguments or {}
    except ValueError:
        arguments = None
    if not isinstance(arguments, dict):
        raise ToolError("The arguments should be a JSON object.")
    return {**call, "name": tool.name, "args": arguments}
