"""The plan's question. An approved plan is the permission for what follows."""

from ...core.scope import current_scope
from ...project.workspace import protected
from ...schemas.approval import Answer
from ...schemas.checks import Check
from ...schemas.plan import ExecutionPlan
from ...services import intent
from ..router import out_of_budget
from ..runtime import ask
from ..state import AgentState, Permit, Update, ended, merged
from ..views import checks_of, plan_of, root_of, with_note, workspace_of
from .consent_node import allow, describe_checks, new_checks
from .explain_node import explaining
from .format_node import formatters_of
from .permissions import UNTRACKED, not_named_by_user


def approval_node(state: AgentState) -> Update:
    plan = plan_of(state)
    checks = new_checks(state, plan.files_to_change) if plan.files_to_change else []
    summary = _summary(state, plan, [*checks_of(state), *checks])
    diff = state["permit"]["proposal_diff"] or None
    options = ["each"] if plan.files_to_change and not diff else []
    answer = ask("plan", summary, grantable=True, plan=plan, diff=diff, options=options)
    if answer.approved:
        approved: Update = {"approved": True, "permit": _permit(state, plan, answer)}
        return merged(approved, allow(state, checks, by_person=answer.by_person))
    if intent.asks_about_plan(answer.note) and not out_of_budget(state):
        return explaining(state, answer.note)
    feedback = with_note(state, answer.note)
    if answer.note and not out_of_budget(state):
        return feedback
    nobody = "" if answer.by_person else " There was nobody to ask; --yes approves in advance."
    return merged(feedback, ended("rejected", f"The plan was not approved.{nobody}"))


def _permit(state: AgentState, plan: ExecutionPlan, answer: Answer) -> Permit:
    unread = {} if answer.by_person else protected(root_of(state), plan.files_to_change)
    withheld = not_named_by_user(state, unread)
    may_update_tests = answer.by_person or current_scope().settings.update_tests
    return Permit(
        by_person=answer.by_person,
        each_edit=answer.option == "each",
        writable=[path for path in plan.files_to_change if path not in withheld],
        tests_to_update=plan.tests_to_update if may_update_tests else [],
        formatters=formatters_of(state, plan.files_to_change),
    )


def _summary(state: AgentState, plan: ExecutionPlan, checks: list[Check]) -> str:
    lines = [f"Route: {state['task_type']}"]
    if plan.files_to_change:
        exists = workspace_of(state).exists
        paths = [path if exists(path) else f"{path} (new)" for path in plan.files_to_change]
        lines.append(f"Change: {', '.join(paths)}")
    if plan.witness:
        lines.append(f"First, a test of the task is written in {plan.witness}, and the checks run it.")
    if plan.tests_to_update:
        lines.append(f"Test expectations may change in: {', '.join(plan.tests_to_update)}")
    lines += [f"Run: {command}" for command in plan.commands]
    if plan.commands and not workspace_of(state).tracks_commands():
        lines.append(UNTRACKED)
    if formatters := formatters_of(state, plan.files_to_change):
        lines.append(f"New lines are formatted by the project's {' and '.join(formatters)}.")
    if plan.files_to_change:
        listed = f"These checks will run the changed code:\n{describe_checks(checks)}"
        lines.append(listed if checks else "No checks will run the changed code.")
    return "\n".join([*lines, "Go ahead?"])
