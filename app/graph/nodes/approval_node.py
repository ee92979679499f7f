"""The plan's question. An approved plan is the permission for what follows."""

from collections.abc import Callable

from ...core.scope import notify
from ...extensions import EXTENSIONS
from ...prompts import stages
from ...prompts.transcript import with_approval, with_refusal
from ...schemas.approval import Answer
from ...schemas.plan import ExecutionPlan
from ...services.consent import needs_person, plan_mode_summary, plan_question
from ...services.permissions import NEEDS_SANDBOX, covers_code, permit_for
from ...services.planner import extended
from ...tools.dialogue import propose_plan
from ..env import Env
from ..limits import limit_reached
from ..state import AgentState, Update, checks_of, ended, merged, plan_of
from .consent_node import allow, new_checks
from .toolbox import tool_context


def approval_node(state: AgentState, env: Env, rehearse: Callable[[AgentState, Env], object]) -> Update:
    """`rehearse` asks the model for the executor's first step, and changes nothing."""
    if env.stance("plans") == "stop":
        return _stopped_at_plan(state)
    plan, diff = plan_of(state), state["work"]["diff"] or None
    checks = new_checks(state, env, plan.files_to_change) if plan.files_to_change else []
    disclosed = [line for each in EXTENSIONS for line in each.disclose(tool_context(state, env), plan)]
    summary = plan_question(
        env.workspace,
        env.settings,
        plan,
        checks=[*checks_of(state), *checks],
        disclosed=disclosed,
    )
    options = ["each"] if plan.files_to_change and not diff else []

    def first_step(unseen: Env) -> None:
        rehearse(merged(state, _approved(state, unseen, Answer(approved=True), disclosed)), unseen)

    answer = env.ask(
        "plan", summary, effect="plans", plan=plan, diff=diff, options=options, meanwhile=first_step
    )
    if not answer.approved:
        return _not_approved(state, env, answer)
    if not covers_code(env.settings, answer):
        # The other checks get a question of their own before they would run.
        checks = [check for check in checks if not needs_person(env.root, env.settings, check)]
        if disclosed:
            notify(NEEDS_SANDBOX.format("the project's formatter or language server"), once=True)
        disclosed = []
    approved = _approved(state, env, answer, disclosed)
    return merged(approved, allow(state, env, checks, by_person=answer.by_person))


def _approved(state: AgentState, env: Env, answer: Answer, disclosed: list[str]) -> Update:
    plan = plan_of(state)
    permit = permit_for(env.workspace, env.settings, state["permit"], plan, answer)
    permit["disclosed"] = [*state["permit"]["disclosed"], *disclosed]
    if earlier := state["work"]["approved_plan"]:
        plan = extended(ExecutionPlan.model_validate(earlier), plan)
    return {
        "approved": True,
        "permit": permit,
        "transcript": with_approval(state["transcript"], propose_plan.name, stages.EDIT),
        "current_plan": plan.model_dump(),
        "work": {"approved_plan": plan.model_dump()},
    }


def _stopped_at_plan(state: AgentState) -> Update:
    transcript = with_refusal(state["transcript"], "The user is in plan mode, so nothing is carried out yet.")
    if in_force := state["work"]["approved_plan"]:  # The work so far still needs its checks.
        return {"transcript": transcript, "current_plan": in_force}
    plan = plan_of(state)
    stopped = ended("answered", plan_mode_summary(plan))
    return merged(stopped, {"transcript": transcript, "outcome": {"answer": stages.plan_outline(plan)}})


def _not_approved(state: AgentState, env: Env, answer: Answer) -> Update:
    transcript, in_force = state["transcript"], state["work"]["approved_plan"]
    if answer.note and (in_force or not limit_reached(state, env)):
        return {
            "transcript": with_refusal(transcript, stages.FEEDBACK.format(note=answer.note)),
            "task": {"notes": [*state["task"]["notes"], answer.note]},
            "current_plan": in_force or state["current_plan"],
        }
    if in_force:
        return {"transcript": with_refusal(transcript, stages.PLAN_REFUSED), "current_plan": in_force}
    nobody = "" if answer.by_person else " There was nobody to ask; --yes approves in advance."
    rejected = ended("rejected", f"The plan was not approved.{nobody}")
    return merged(rejected, {"transcript": with_refusal(transcript, "The plan was not approved.")})
