"""The tools that the user added: finding them, checking a call, and making it at most once."""

import json
from dataclasses import replace
from pathlib import Path

from .. import tools
from ..core.errors import ToolError
from ..core.scope import current_scope, notify
from ..core.secrets import hide
from ..core.tokens import shorten
from ..project.known_secrets import known_secrets
from ..project.workspace import UNKNOWN, Workspace
from ..schemas.transcript import Call
from .added_tool import AddedTool, OutcomeUnknown, Started
from .dialogue import DIALOGUE
from .mcp_servers import server_tools
from .shell import earlier_outcome
from .user_tools import user_tools

OTHER = "other_tool"
"""The tool through which the model reaches those whose schemas were left out."""
RESULT_TOKENS = 4000
_NOT_REPEATED = "Its outcome is unknown, and it was not run again."


def added_tools() -> dict[str, AddedTool]:
    """Enabled or not."""
    marked = current_scope().settings.read_only_tools
    found: dict[str, AddedTool] = {}
    for tool in (*user_tools(), *server_tools()):
        if tool.name in (*found, *tools.__all__, *DIALOGUE, OTHER):
            notify(f"{tool.name} from {tool.source} is left out: another tool has that name.", once=True)
        else:
            found[tool.name] = replace(tool, read_only=True) if tool.name in marked else tool
    return found


def earlier_result(workspace: Workspace, call: Call) -> str | None:
    """What came of this call before a crash, or None if it never began. Raises as the call did."""
    if (earlier := earlier_outcome(workspace, call["id"])) == UNKNOWN:
        raise OutcomeUnknown(f"This call was interrupted. {_NOT_REPEATED}")
    return None if earlier is None else _result_of(json.loads(earlier))


def run_added(workspace: Workspace, tool: AddedTool, call: Call) -> str:
    """One that may have effects is journalled: a crash does not repeat it, and undo covers its edits."""
    if tool.read_only:
        return _result_of(_outcome(workspace.root, tool, call, lambda pid: None))
    with workspace.command_step(call["id"], about=json.dumps(call["args"], ensure_ascii=False)) as record:
        outcome = _outcome(workspace.root, tool, call, record.started)
        record.finished(json.dumps(outcome))
    return _result_of(outcome)


def _outcome(root: Path, tool: AddedTool, call: Call, started: Started) -> list[str]:
    try:
        kind, text = "ok", tool.run(call["args"], started) or "Done. It returned nothing."
    except OutcomeUnknown as error:
        kind, text = ("failed", str(error)) if tool.read_only else ("unknown", f"{error} {_NOT_REPEATED}")
    except ToolError as error:
        kind, text = "failed", str(error)
    text = hide(text.encode(errors="replace").decode(), known=known_secrets(root))
    return [kind, shorten(text, RESULT_TOKENS)]


def _result_of(outcome: list[str]) -> str:
    kind, text = outcome
    if kind != "ok":
        raise OutcomeUnknown(text) if kind == "unknown" else ToolError(text)
    return text
