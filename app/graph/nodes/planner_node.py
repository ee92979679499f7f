"""Makes the plan. Where the change itself is already clear, its diff comes with the plan."""

from contextlib import suppress
from dataclasses import replace

from ...core.errors import ToolError
from ...core.scope import current_scope, emit
from ...schemas.events import Plan
from ...schemas.plan import ExecutionPlan
from ...services import intent, rewrite
from ...services.commit import plan_commit
from ...services.ignore import is_test_path
from ...services.locate import places_in
from ...services.planner import Leads, existing, make_plan, named_files
from ...services.retrieval import defined
from ...services.transcript import Call
from ...services.workspace import current_workspace, last_run
from ...tools.calls import new_call, preview
from ..runtime import run_context
from ..state import AgentState, Update
from ..views import brief_of, hot_of, leads_of, plan_of, wishes_of
from .drafts import best_draft
from .tool_loop import can_use_tools
from .tool_plan import plan_for_tool


def planner_node(state: AgentState) -> Update:
    if (wish := intent.commit_wish(state["request"])) is not None:
        runs = run_context().get("earlier_runs") or list(filter(None, [last_run(current_scope().root)]))
        plan = plan_commit(runs, "\n".join([wish, *state["notes"]]))
        return (
            _offered(plan)
            if plan
            else {"status": "answered", "summary": "Nothing of ours is left to commit."}
        )
    if not state["notes"]:
        if state["task_type"] == "editing" and (calling := plan_for_tool(state["request"])):
            return _offered(calling)
        if command := intent.quoted_command(state["request"]):
            return _offered(ExecutionPlan(objective=state["request"], commands=[command]))
        if call := _rename(state) or _file_operation(state):
            return _offered(_plan_for(call, state["request"]), call)
    plan = make_plan(brief_of(state), _leads(state), plan_of(state) if state["plan_feedback"] else None)
    plan.suspects = [f"{each['path']}::{each['name']}" for each in _suspects(state, plan.files_to_change)]
    for path in existing(plan.files_to_change):
        if not current_workspace().seen(path):
            current_workspace().mark_seen(path, whole=False)
    with suppress(ToolError):  # With no usable draft, the plan is offered alone.
        return _offered(plan, _small_edit(state, plan))
    return _offered(plan)


def _offered(plan: ExecutionPlan, call: Call | None = None) -> Update:
    diff = "".join(change.diff for change in preview(call)) if call else ""
    emit(Plan(plan=plan))
    return {"current_plan": plan.model_dump(), "proposal": [call] if call else [], "proposal_diff": diff}


def _leads(state: AgentState) -> Leads:
    is_fault = state["task_type"] == "debugging"
    sources = [lead for lead in leads_of(state) if not is_test_path(lead.path)]
    words = [] if is_fault else intent.plain_names_in(state["task"], skip_verb=True)
    named = [lead for lead in sources[:5] if lead.symbol.rpartition(".")[2] in words]
    is_traced = not state["targets"] and bool(places_in(state["request"], ""))
    return Leads(
        state["paths"],
        culprit=next((lead.path for lead in (*named, *sources)), ""),
        is_certain=len({lead.path for lead in named}) == 1 or is_traced,
        tests_may_change=not is_fault or intent.asks_to_change_tests(wishes_of(state)),
        suspect_files=list(dict.fromkeys(each["path"] for each in _suspects(state, _likely_files(state)))),
    )


def _likely_files(state: AgentState) -> list[str]:
    """The files of the first suspects. With a trace, those that no failing test ran are left out."""
    ran = {each.path for each in hot_of(state)}
    paths = [lead.path for lead in leads_of(state) if not is_test_path(lead.path)]
    return list(dict.fromkeys(path for path in paths if path in ran or not ran))[:3]


def _suspects(state: AgentState, paths: list[str]) -> list[rewrite.Region]:
    found: list[rewrite.Region] = []
    with suppress(ToolError):  # Such as a file that is not text.
        found = rewrite.suspects(paths, leads_of(state)) if state["targets"] else []
    return [each for each in found if each["kind"] == "symbol"][: rewrite.SUSPECTS]


def _rename(state: AgentState) -> Call | None:
    """A plain rename needs no model, if just one definition fits."""
    names = intent.rename_in(state["request"])
    if not names:
        return None
    named = existing(named_files(state["request"], state["paths"]))
    homes = [each for each in defined(current_scope().root, names[:1]) if not named or each.path in named]
    if len({(each.path, each.symbol) for each in homes}) != 1:
        return None
    return new_call("rename_symbol", {"path": homes[0].path, "name": homes[0].symbol, "new_name": names[1]})


def _file_operation(state: AgentState) -> Call | None:
    """The rewrite cannot delete or move a file. A model with tools plans it, and can mend the imports too."""
    paths = intent.file_operation(state["request"])
    if not paths or not existing([paths["path"]]) or can_use_tools():
        return None
    return new_call("move_file" if "new_path" in paths else "delete_file", paths)


def _plan_for(call: Call, objective: str) -> ExecutionPlan:
    changes = preview(call)
    risks = [change.note for change in changes if change.note]
    return ExecutionPlan(
        objective=objective, files_to_change=[change.path for change in changes], risks=risks
    )


def _small_edit(state: AgentState, plan: ExecutionPlan) -> Call | None:
    """The edit itself, if the task names the one file to change, and one small part of it will do."""
    named = existing(named_files(wishes_of(state), state["paths"]))
    is_small = state["task_type"] == "editing" and len(named) == 1 and plan.files_to_change == named
    if (
        not is_small
        or current_scope().settings.strategy == "tools"
        or intent.file_operation(state["request"])
    ):
        return None
    regions = rewrite.regions_to_edit(named[0], wishes_of(state), leads_of(state))
    if len(regions) != 1:
        return None
    return best_draft(replace(brief_of(state), code=""), regions[0], tries=0, is_whole_task=True)
