"""Asks the model for the plan. Where the change itself is already clear, its diff comes with the plan."""

from contextlib import suppress

from ...core.errors import ToolError
from ...core.llm import current_model
from ...core.scope import current_scope
from ...project.ignore import is_test_path
from ...prompts import stages
from ...schemas.plan import ExecutionPlan
from ...schemas.transcript import Call
from ...schemas.way_out import WayOut
from ...services import intent, rewrite
from ...services.locate import places_in
from ...services.planner import Leads, existing, make_plan, named_files, wants_tests
from ...services.witness import example_in, home_for
from ...tools.calls import new_call
from ...tools.dialogue import ASK
from ...tools.offer import available
from ..forks import can_use_tools, draft_fork, whole_fork
from ..runtime import show_stage
from ..state import AgentState, Update, merged, new_loop
from ..steering import steered
from ..views import hot_of, leads_of, root_of, user_words, workspace_of
from .drafts import best_draft
from .gate_node import unanswered
from .quick_plan_node import offered
from .ways_out import cannot, no_change


@steered
def planner_node(state: AgentState) -> Update:
    show_stage("planning")
    end, text = state["loop"]["end"], state["loop"]["text"]
    if end in ("no_change", "cannot"):
        return no_change(state, text) if end == "no_change" else cannot(text)
    model = current_model()
    leads = _leads(state)
    result, exchange = make_plan(workspace_of(state), whole_fork(state), leads, may_decline=model.explores)
    # A weak model that has read its own JSON goes on writing JSON.
    told: Update = {} if model.narrow_prompt else {"transcript": [*state["transcript"], *exchange]}
    state = merged(state, told)
    if isinstance(result, WayOut):
        return merged(told, _way_out(state, result))
    return _offer(state, result)


def _way_out(state: AgentState, way_out: WayOut) -> Update:
    if way_out.outcome == "no_change":
        return no_change(state, way_out.message)
    if way_out.outcome == "cannot":
        return cannot(way_out.message)
    if state["task"]["has_asked"]:
        return unanswered(way_out.message)
    question = new_call(ASK, {"question": way_out.message})
    return new_loop("explore" if can_use_tools() else None, stages.EXPLORE, [question])


def _offer(state: AgentState, plan: ExecutionPlan) -> Update:
    plan.suspects = [f"{each['path']}::{each['name']}" for each in _suspects(state, plan.files_to_change)]
    for path in existing(workspace_of(state), plan.files_to_change):
        if not workspace_of(state).seen(path):
            workspace_of(state).mark_seen(path, whole=False)
    with suppress(ToolError):  # With no usable draft, the plan is offered alone.
        if edit := _small_edit(state, plan):
            return offered(state, plan, edit)
    return offered(state, _with_witness(state, plan))


def _witness_home(state: AgentState, source: str) -> str:
    """The file for a test of the task, if it needs one and can have one."""
    request = state["task"]["request"]
    is_about_behaviour = state["task_type"] == "debugging" or (
        state["task_type"] == "editing"
        and not (intent.is_cosmetic(request) or intent.file_operation(request) or wants_tests(request))
    )
    is_shown = state["found"]["targets"] or intent.is_about_failing_tests(request)
    if not current_scope().settings.witness or not is_about_behaviour or is_shown:
        return ""
    return home_for(root_of(state), source) if source and not is_test_path(source) else ""


def _with_witness(state: AgentState, plan: ExecutionPlan) -> ExecutionPlan:
    files = plan.files_to_change
    sources = existing(workspace_of(state), [path for path in files if not is_test_path(path)])
    if not sources or plan.commands or not current_scope().settings.is_enabled("write_file"):
        return plan
    home = _witness_home(state, sources[0])
    if not home:
        return plan
    own = [path for path in files if is_test_path(path) and path not in plan.tests_to_update]
    if own and current_model().explores:
        # Its own test is the witness, wherever it has listed it. A new file is always listed last.
        return plan.model_copy(update={"files_to_change": list(dict.fromkeys([own[0], *files]))})
    # The search for a weak model's fix changes one file.
    is_wanted = _has_example(state, home) if current_model().explores else len(files) == 1
    if not is_wanted:
        return plan
    return plan.model_copy(update={"files_to_change": list(dict.fromkeys([*files, home])), "witness": home})


def _has_example(state: AgentState, home: str) -> bool:
    """Code in a bug report shows the bug. In another task it is an example only if its result is given."""
    if state["task"]["notes"]:
        return False
    example = example_in(state["task"]["text"], home)
    return example is not None and (bool(example.wanted) or state["task_type"] == "debugging")


def _leads(state: AgentState) -> Leads:
    is_fault = state["task_type"] == "debugging"
    sources = [lead for lead in leads_of(state) if not is_test_path(lead.path)]
    text = state["task"]["text"]
    words = [] if is_fault else [*intent.code_names_in(text), *intent.plain_names_in(text, skip_verb=True)]
    named = [lead for lead in sources[:5] if lead.symbol.rpartition(".")[2] in words]
    is_traced = not state["found"]["targets"] and bool(
        places_in(root_of(state), state["task"]["request"], "")
    )
    culprit = next((lead.path for lead in (*named, *sources)), "")
    return Leads(
        state["found"]["paths"],
        culprit=culprit,
        witness=_witness_home(state, culprit),
        is_certain=len({lead.path for lead in named}) == 1 or is_traced,
        tests_may_change=not is_fault or intent.asks_to_change_tests(user_words(state)),
        suspect_files=list(dict.fromkeys(each["path"] for each in _suspects(state, _likely_files(state)))),
        tools=[name for name, tool in available().items() if tool.added] if can_use_tools() else [],
    )


def _likely_files(state: AgentState) -> list[str]:
    """The files of the first suspects. With a trace, those that no failing test ran are left out."""
    ran = {each.path for each in hot_of(state)}
    paths = [lead.path for lead in leads_of(state) if not is_test_path(lead.path)]
    return list(dict.fromkeys(path for path in paths if path in ran or not ran))[:3]


def _suspects(state: AgentState, paths: list[str]) -> list[rewrite.Region]:
    found: list[rewrite.Region] = []
    with suppress(ToolError):  # Such as a file that is not text.
        found = (
            rewrite.suspects(workspace_of(state), current_model(), paths, leads_of(state))
            if state["found"]["targets"]
            else []
        )
    return [each for each in found if each["kind"] == "symbol"][: rewrite.SUSPECTS]


def _small_edit(state: AgentState, plan: ExecutionPlan) -> Call | None:
    """The edit itself, if the task names the one file to change, and one small part of it will do."""
    workspace = workspace_of(state)
    named = existing(workspace, named_files(workspace, user_words(state), state["found"]["paths"]))
    if state["task_type"] != "editing" or len(named) != 1 or plan.files_to_change != named:
        return None
    if current_scope().settings.strategy == "tools" or intent.file_operation(state["task"]["request"]):
        return None
    regions = rewrite.regions_to_edit(
        workspace, current_model(), named[0], user_words(state), leads_of(state)
    )
    if len(regions) != 1:
        return None
    fork = draft_fork(state, alone=True)
    return best_draft(workspace, fork, regions[0], tries=0, is_whole_task=True)
