"""After a failed review: another pass or, when those have run out, the user's choice."""

from ...core.llm import current_model
from ...services.receipt import maybe_the_users
from ..runtime import ask, run_context
from ..state import AgentState, Update, ended, merged
from ..views import files_to_edit, plan_of, with_note, workspace_of
from .begin_node import fresh_limits
from .executor_node import hand_over

MAX_HINTS = 10
"""An approving function that always answers with text must not keep a run going for ever."""


def retry_node(state: AgentState) -> Update:
    plan, work = plan_of(state), state["work"]
    succeeded = [command for command in plan.commands if work["commands"].get(command) == ""]
    update: Update = {
        "retry_count": state["retry_count"] + 1,
        "checks": {"results": []},
        "work": {"steps": [files_to_edit(state)], "undone": [], "stale_commands": succeeded},
    }
    if work["strategy"] == "tools" and plan.files_to_change and not current_model().corrects_itself:
        return merged(update, hand_over(state, "The tool loop's edit failed", position=0))
    return update


def closest_node(state: AgentState) -> Update:
    """Puts the closest attempt in place: it is what the user is shown, and what `redo` applies."""
    closest = state["outcome"]["closest"]
    if not closest or plan_of(state).commands:
        return {}
    workspace = workspace_of(state)
    workspace.rewind(closest["position"], keep=maybe_the_users(workspace))
    verdict = closest["verdict"]
    return {
        "review_feedback": verdict["feedback"],
        "outcome": {"verdict": verdict},
        "checks": {"receipt": closest["receipt"]},
        "work": {"goal": verdict["failing"]},
    }


def stuck_node(state: AgentState) -> Update:
    verdict, hints = state["outcome"]["verdict"], state["task"]["hints"]
    assert verdict is not None
    summary, changes = verdict["summary"], workspace_of(state).changes()
    if run_context().get("approve") is True or not (changes or plan_of(state).files_to_change):
        return ended("failed", summary)
    detail = "" if state["review_feedback"] in summary else state["review_feedback"]
    paths = ", ".join(change.path for change in changes)
    choice = f"Keep this attempt at {paths}, restore" if changes else "Stop (no)"
    question = "\n".join(filter(None, [summary, detail, f"{choice}, or type a hint to go on?"]))
    diff = "".join(change.diff for change in changes) or None
    answer = ask("stuck", question, grantable=False, diff=diff, options=["keep", "restore"])
    if not answer.note or hints >= MAX_HINTS:
        return merged(ended("failed", summary), {"outcome": {"keep": answer.approved}})
    afresh: Update = {
        "run": {"limits": fresh_limits(state)},
        "task": {"hints": hints + 1},
        "work": {"exhausted": False, "cut_short": False, "attempts": 0},
        "outcome": {"closest": None},
    }
    return merged(with_note(state, answer.note), afresh)
