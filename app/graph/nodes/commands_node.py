"""The plan's commands. They run after the last step, and their output goes back to the model."""

from ...core.llm import current_model
from ...core.scope import current_scope
from ...prompts import stages
from ...prompts.transcript import with_answer
from ...services import intent
from ...tools.calls import SHELL, new_call
from ..forks import can_use_tools
from ..state import AgentState, Update, merged, new_loop
from ..views import plan_of, workspace_of
from .tool_plan import require_a_call
from .ways_out import cannot


def commands_node(state: AgentState) -> Update:
    """Drops the steps that are done. If none is left, queues the commands that have yet to succeed."""
    require_a_call(state)
    work, plan = state["work"], plan_of(state)
    changed = {change.path for change in workspace_of(state).changes()}
    is_stopped = work["cut_short"] or work["exhausted"]
    steps = [] if is_stopped else [files for files in work["steps"] if not changed.issuperset(files)]
    was_refused = state["permit"]["has_refused"] or state["loop"]["end"] == "refused"
    is_unmade = bool(plan.files_to_change) and not changed and was_refused
    waiting = [] if steps or is_stopped or is_unmade else plan.commands
    timeout = current_scope().settings.check_timeout
    calls = [
        new_call(SHELL, {"command": command, "timeout": timeout})
        for command in waiting
        if work["commands"].get(command) != ""
    ]
    return merged(new_loop(None, calls=calls), {"work": {"steps": steps}})


def output_node(state: AgentState) -> Update:
    """A plan of commands alone ends with the model's report. Of a change, the reviewer reads the output."""
    plan, request = plan_of(state), state["task"]["request"]
    if state["loop"]["end"] == "refused":
        # Asking again would change nothing.
        return {"work": {"exhausted": True}}
    if plan.files_to_change or intent.commit_request(request) is not None:
        return {}
    has_failed = any(state["work"]["commands"].get(command) for command in plan.commands)
    # A command that the user spelt out is not replaced by another.
    can_mend = can_use_tools() and current_model().corrects_itself and not intent.quoted_command(request)
    if has_failed and can_mend:
        return new_loop("rerun", f"{stages.TRY_AGAIN} {stages.REPORT}")
    return new_loop("report", stages.REPORT)


def reported_node(state: AgentState) -> Update:
    loop = state["loop"]
    if loop["purpose"] == "rerun" and loop["end"] == "cannot":
        return cannot(loop["text"])
    if loop["end"] != "done" or not loop["text"].strip():
        return {}
    text = loop["text"].strip()
    return {"transcript": with_answer(state["transcript"], text), "outcome": {"answer": text}}
