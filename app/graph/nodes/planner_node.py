"""The planner's policy: the agent's loop ends in a plan, or in the model's reason for having none."""

from collections.abc import Sequence

from ...core.fences import closed
from ...core.scope import emit
from ...core.tokens import listed
from ...project.workspace import Change
from ...prompts import stages
from ...schemas.events import Message, Plan
from ...schemas.plan import ExecutionPlan
from ...services.evidence import failures_in
from ...services.planner import existing
from ..env import Env
from ..state import AgentState, Update, baseline_of, ended, merged
from .answer_node import answered


def instruction(state: AgentState, env: Env) -> str:
    needs_test = state["task_type"] == "debugging" and env.settings.witness and not state["task"]["targets"]
    return f"{stages.PLAN} {stages.TEST_FIRST}" if needs_test else stages.PLAN


def reminder(state: AgentState) -> str:
    """While a plan waits, words are the answer to the user's question about it."""
    return "" if state["current_plan"] else stages.PLAN_OR_CONCLUDE


def settle(state: AgentState, env: Env) -> Update:
    ending = state["work"]["ending"]
    if ending in ("no_change", "cannot"):
        return declined(state, env)
    if ending == "stalled":
        return ended("failed", "The model went in circles, and made no plan.")
    if ending == "no_tools" or state["current_plan"]:
        return {}
    return ended("failed", "The model made no plan, and changed nothing.")


def offered(env: Env, plan: ExecutionPlan, changes: Sequence[Change] = ()) -> Update:
    """Puts a plan before the user, with the diff of the edits that are known already."""
    workspace = env.workspace
    written_whole = {change.path for change in changes if change.whole}
    for path in existing(workspace, plan.files_to_change):
        # From here on, a save of the user's is noticed and never overwritten.
        if not workspace.seen(path):
            workspace.mark_seen(path, whole=path in written_whole)
    emit(Plan(plan=plan))
    return {"current_plan": plan.model_dump(), "work": {"diff": "".join(change.diff for change in changes)}}


def declined(state: AgentState, env: Env) -> Update:
    """The model will change nothing. The failing tests of a bug outrank its word that no change is needed."""
    reason = state["work"]["text"]
    if state["work"]["ending"] == "cannot":
        return ended("failed", f"The model says that it cannot do this: {reason}")
    failing = state["task"]["targets"] or list(failures_in(list(baseline_of(state).values())))
    if failing and state["task_type"] == "debugging":
        return ended("failed", f"The model sees nothing to change, but {listed(failing)} fails. {reason}")
    emit(Message(content=closed(reason)))
    return merged(answered(state, env, reason, []), {"outcome": {"summary": "Nothing was changed."}})
