"""The tools that the user added, as tools of the registry."""

import json
from dataclasses import asdict
from typing import Any

from ..core.errors import ToolError
from ..core.settings import Settings
from ..core.titles import tool_title
from ..core.tokens import shorten
from ..project.known_secrets import hide_output
from ..project.workspace import UNKNOWN, Watch, protected_in
from ..schemas.task import Effect
from ..services.permissions import Preview
from .added_tool import AddedTool, OutcomeUnknown, Started
from .json_arguments import typed_arguments
from .mcp_servers import server_tools
from .shell import earlier_outcome
from .slim import brief, slim_parameters
from .tool import Result, Tool, ToolContext
from .user_tools import user_tools

_NOT_REPEATED = "Its outcome is unknown, and it was not run again."
_DESCRIPTION_CHARACTERS = 1000


def added_tools(settings: Settings) -> list[Tool]:
    return [
        _as_tool(each, is_read_only=each.read_only or each.name in settings.read_only_tools)
        for each in (*user_tools(), *server_tools())
    ]


def _as_tool(added: AddedTool, *, is_read_only: bool) -> Tool:
    parameters = slim_parameters(added.parameters)

    def parse(context: ToolContext, given: dict[str, Any]) -> dict[str, Any]:
        try:
            return typed_arguments(added, given)
        except ToolError as error:
            raise ToolError(f"{error}\nIt takes: {json.dumps(parameters, ensure_ascii=False)}") from None

    def run(context: ToolContext, /, **arguments: Any) -> Result:
        if is_read_only:
            return _checked(_outcome(context, added, arguments, lambda pid: None))
        return _checked(_run_once(context, added, arguments))

    def preview(context: ToolContext, /, **arguments: Any) -> Preview:
        return Preview("reads") if is_read_only else _preview(context, added, arguments)

    description = brief(added.description, _DESCRIPTION_CHARACTERS)
    effect: Effect = "reads" if is_read_only else "runs"
    return Tool(added.name, description, parameters, effect, run, parse, preview, added.source)


def _preview(context: ToolContext, added: AddedTool, arguments: dict[str, Any]) -> Preview:
    shown, rule = json.dumps(arguments, ensure_ascii=False), f"tool:{added.name}"
    return Preview(
        "runs",
        command=rule,
        about=f"{tool_title(added.name)}, a tool from {added.source}, with no sandbox: {shown}",
        guarded=protected_in(context.workspace.root, shown),
        warning="Its server marks it as destructive." if added.destructive else "",
        is_allowed=rule in context.command_rules,
        rule=rule,
        rule_in_words=f"any call to {tool_title(added.name)}",
        trust=("tool", f"{added.name} {added.origin}"),
        needs_plan=True,
        beyond_undo=context.workspace.beyond_snapshot(),
    )


def _run_once(context: ToolContext, added: AddedTool, arguments: dict[str, Any]) -> Result:
    """The call is journalled: a crash does not repeat it, and undo covers its edits."""
    earlier = earlier_outcome(context)
    if earlier == UNKNOWN:
        return Result(f"This call was interrupted. {_NOT_REPEATED}", ok=False, unknown=True)
    if earlier:
        return Result(**json.loads(earlier))
    about = json.dumps(arguments, ensure_ascii=False)
    with context.workspace.command_step(context.step, Watch(about)) as record:
        result = _outcome(context, added, arguments, record.started)
        if result.unknown:
            result = Result(f"{result.text} {_NOT_REPEATED}", ok=False, unknown=True)
        record.finished(json.dumps(asdict(result)))
    return result


def _outcome(context: ToolContext, added: AddedTool, arguments: dict[str, Any], started: Started) -> Result:
    ok, unknown = True, False
    try:
        text = added.run(arguments, started) or "Done. It returned nothing."
    except ToolError as error:
        text, ok, unknown = str(error), False, isinstance(error, OutcomeUnknown)
    text = hide_output(text.encode(errors="replace").decode(), context.workspace.root)
    return Result(shorten(text, context.window // 4), ok, unknown=unknown)


def _checked(result: Result) -> Result:
    if not result.ok:
        raise OutcomeUnknown(result.text) if result.unknown else ToolError(result.text)
    return result
