"""A task that changes no file and runs no command, but asks for one of the user's added tools."""

import re

from ...core.errors import ModelError
from ...project.workspace import Workspace
from ...schemas.plan import ExecutionPlan
from ...schemas.transcript import Call
from ...services.planner import named_files
from ...services.retrieval import defined
from ...tools.added_tool import AddedTool
from ...tools.calls import EDITING
from ...tools.offer import available
from ..forks import can_use_tools
from ..state import AgentState, Update
from ..views import plan_of

TOOL_RULE = "tool:"
"""Before an added tool's name, where that is kept among commands."""


def plan_for_tool(workspace: Workspace, request: str) -> ExecutionPlan | None:
    """Only when the request tells us to use it by name, and names no file or code that might be meant."""
    if not can_use_tools() or named_files(workspace, request, []):
        return None
    asked = _asked_for(request)
    # A project's own tool is defined in it, and is no other code of that name.
    homes = defined(workspace.root, [tool.short_name for tool in asked]) if asked else []
    if not asked or any(not home.path.startswith(".mini-cursor/") for home in homes):
        return None
    names = ", ".join(tool.name for tool in asked[:5]) + " or another of its server's" * (len(asked) > 5)
    return ExecutionPlan(objective=request, steps=[f"Call {names}."])


def noted(state: AgentState, call: Call, failure: str) -> Update:
    """Under such a plan, how each tool's last call ended is all the evidence that there is."""
    if not _only_calls_tools(state) or call["name"] in EDITING:
        return {}
    return {"work": {"commands": state["work"]["commands"] | {TOOL_RULE + call["name"]: failure}}}


def require_a_call(state: AgentState) -> None:
    """The model's word that it is done counts for nothing."""
    if not _only_calls_tools(state):
        return
    tried = state["work"]["commands"].items()
    outcomes = {
        name.removeprefix(TOOL_RULE): failure for name, failure in tried if name.startswith(TOOL_RULE)
    }
    asked = [tool.name for tool in _asked_for(state["task"]["request"])]
    # A tool whose server has died is no longer among those asked for.
    called = {name: failure for name, failure in outcomes.items() if name in asked or not asked}
    if failed := next((name for name, failure in called.items() if failure), None):
        raise ModelError(f"{failed} did not succeed. {called[failed]}")
    if not called:
        raise ModelError("The model did not call the tool that you asked for.")


def _asked_for(request: str) -> list[AddedTool]:
    tools = [each.added for each in available().values() if each.added]
    return [tool for tool in tools if _is_asked_for(tool, request)]


def _is_asked_for(tool: AddedTool, request: str) -> bool:
    names = "|".join(re.escape(name).replace("_", "[_-]") for name in (tool.name, tool.short_name))
    # A plain word, such as `search`, must be called a tool.
    cue = " tool" if "_" not in tool.short_name else ""
    named = rf"`?(({names})`?{cue}|{re.escape(tool.name)}|{re.escape(tool.source)}`? (MCP|server|tools?))"
    return bool(re.search(rf"\b(use|using|call|run|with|via) (the |my )?{named}(?![\w-])", request, re.I))


def _only_calls_tools(state: AgentState) -> bool:
    return state["approved"] and not plan_of(state).files_to_change and not plan_of(state).commands
