"""The plan's question. An approved plan is the permission for what follows."""

from ...schemas.checks import Check
from ...schemas.plan import ExecutionPlan
from ...services import intent
from ...services.workspace import current_workspace
from ..runtime import ask
from ..state import AgentState, Update
from ..views import checks_of, plan_of, wishes_of
from .checks_node import describe_checks, granted, new_checks

UNTRACKED = "This folder is too large for undo to cover what a command changes."


def approval_node(state: AgentState) -> Update:
    plan = plan_of(state)
    checks = new_checks(state, plan.files_to_change) if plan.files_to_change else []
    summary = _summary(state, plan, [*checks_of(state), *checks])
    diff = state["proposal_diff"] or None
    options = ["each"] if plan.files_to_change and not diff else []
    answer = ask("plan", summary, grantable=True, plan=plan, diff=diff, options=options)
    if not answer.approved:
        notes = [*state["notes"], answer.note] if answer.note else state["notes"]
        nobody = "" if answer.by_person else " There was nobody to ask; --yes approves in advance."
        return {
            "plan_feedback": answer.note,
            "notes": notes,
            "summary": f"The plan was not approved.{nobody}",
        }
    wishes = wishes_of(state)
    is_new_behaviour = state["task_type"] == "editing" and intent.states_new_behaviour(wishes)
    asked_for = answer.by_person or is_new_behaviour or intent.asks_to_change_tests(wishes)
    return granted(state, checks, answer) | {
        "approved": True,
        "plan_feedback": "",
        "seen_by_person": answer.by_person,
        "each_edit": answer.option == "each",
        "writable": plan.files_to_change,
        "tests_to_update": plan.tests_to_update if asked_for else [],
    }


def unapproved_node(state: AgentState) -> Update:
    return {"status": "rejected"}


def _summary(state: AgentState, plan: ExecutionPlan, checks: list[Check]) -> str:
    lines = [f"Route: {state['task_type']}"]
    if plan.files_to_change:
        exists = current_workspace().exists
        lines.append(
            "Change: " + ", ".join(path + " (new)" * (not exists(path)) for path in plan.files_to_change)
        )
    if plan.tests_to_update:
        lines.append(f"Test expectations may change in: {', '.join(plan.tests_to_update)}")
    lines += [f"Run: {command}" for command in plan.commands]
    if plan.commands and not current_workspace().tracks_commands():
        lines.append(UNTRACKED)
    if plan.files_to_change:
        listed = f"These checks will run the changed code:\n{describe_checks(checks)}"
        lines.append(listed if checks else "No checks will run the changed code.")
    return "\n".join([*lines, "Go ahead?"])
