"""Plans that need no look at the code: a commit, a quoted command, a named tool, a plain rename."""

from ...core.llm import current_model
from ...core.scope import current_scope, emit
from ...project.workspace import last_run
from ...prompts import stages
from ...prompts.transcript import entry
from ...schemas.events import Plan
from ...schemas.plan import ExecutionPlan
from ...schemas.transcript import Call
from ...services import intent
from ...services.commit import plan_commit
from ...services.planner import existing, named_files
from ...services.retrieval import defined
from ...tools.calls import new_call, preview
from ..forks import can_use_tools
from ..runtime import run_context, show_stage
from ..state import AgentState, Update, ended, merged, new_loop
from ..views import root_of, workspace_of
from .tool_plan import plan_for_tool


def quick_plan_node(state: AgentState) -> Update:
    """With no such plan, a model that can explore is sent to do so."""
    show_stage("planning")
    request, notes = state["task"]["request"], state["task"]["notes"]
    if (note := intent.commit_request(request)) is not None:
        return _commit(state, "\n".join([note, *notes]))
    if not notes:
        if state["task_type"] == "editing" and (calling := plan_for_tool(workspace_of(state), request)):
            return offered(state, calling)
        if command := intent.quoted_command(request):
            return offered(state, ExecutionPlan(objective=request, commands=[command]))
        if call := _rename(state) or _file_operation(state, request):
            return offered(state, _plan_for(state, call, request), call)
    # With no tools there is nothing to read, but a fault's cause is still worth a thought.
    explores = current_model().explores and (can_use_tools() or state["task_type"] == "debugging")
    return merged(new_loop("explore" if explores else None, stages.EXPLORE), {"current_plan": None})


def offered(state: AgentState, plan: ExecutionPlan, edit: Call | None = None) -> Update:
    diff = "".join(change.diff for change in preview(workspace_of(state), edit)) if edit else ""
    emit(Plan(plan=plan))
    return {
        "current_plan": plan.model_dump(),
        "permit": {"proposal": [edit] if edit else [], "proposal_diff": diff},
        "transcript": [*state["transcript"], entry("event", stages.plan_outline(plan))],
    }


def _commit(state: AgentState, note: str) -> Update:
    runs = run_context().get("earlier_runs") or list(filter(None, [last_run(root_of(state))]))
    plan = plan_commit(root_of(state), current_scope().settings, current_model(), runs, note)
    return offered(state, plan) if plan else ended("answered", "Nothing of ours is left to commit.")


def _rename(state: AgentState) -> Call | None:
    """A plain rename needs no model, if just one definition fits."""
    request = state["task"]["request"]
    names = intent.rename_in(request)
    if not names:
        return None
    workspace = workspace_of(state)
    named = existing(workspace, named_files(workspace, request, state["found"]["paths"]))
    homes = [each for each in defined(root_of(state), names[:1]) if not named or each.path in named]
    if len({(each.path, each.symbol) for each in homes}) != 1:
        return None
    return new_call("rename_symbol", {"path": homes[0].path, "name": homes[0].symbol, "new_name": names[1]})


def _file_operation(state: AgentState, request: str) -> Call | None:
    """The rewrite cannot delete or move a file. A model with tools plans it, and can mend the imports too."""
    paths = intent.file_operation(request)
    if not paths or not existing(workspace_of(state), [paths["path"]]) or can_use_tools():
        return None
    return new_call("move_file" if "new_path" in paths else "delete_file", paths)


def _plan_for(state: AgentState, call: Call, objective: str) -> ExecutionPlan:
    changes = preview(workspace_of(state), call)
    risks = [change.note for change in changes if change.note]
    return ExecutionPlan(
        objective=objective, files_to_change=[change.path for change in changes], risks=risks
    )
