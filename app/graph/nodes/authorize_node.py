"""Decides whether the next tool call may run, and asks if it must. It runs nothing itself."""

from collections.abc import Sequence
from contextlib import suppress

from ...core import trust
from ...core.errors import ToolError
from ...core.scope import notify
from ...extensions import EXTENSIONS
from ...project.workspace import Change
from ...prompts.transcript import last_step, pending_calls
from ...schemas.approval import Answer, Permit
from ...services import permissions
from ...services.permissions import Doubt, Preview
from ...services.planner import plan_of_edits
from ...tools.registry import resolve
from ...tools.tool import ToolContext
from ..env import Env
from ..state import Retry, ended, merged
from .host_question import ask_for_hosts, unasked
from .model_node import LoopState, judged_call, over
from .planner_node import offered
from .toolbox import call_context, extension_tools, step_of


def authorize_node(state: LoopState, env: Env) -> LoopState:
    retry = state.get("retry")
    call = retry["call"] if retry else pending_calls(state["transcript"])[0]
    context = call_context(state, env, retry)
    judged = judged_call(call)
    try:
        tool, call = resolve(context, call, extension_tools(context))
        preview = tool.preview(context, call["args"])
        judged |= LoopState(call=call, command=preview.command, acts=preview.effect == "runs")
        if not retry and (needs := unasked(state, preview.needs)):
            judged["retry"] = Retry(call=call, needs=needs, granted=[])
            context = call_context(state, env, judged["retry"])
        return merged(judged, _decide(merged(state, judged), env, context, preview))
    except ToolError as error:
        return judged | {"refusal": str(error)}


def _decide(state: LoopState, env: Env, context: ToolContext, preview: Preview) -> LoopState:
    """Raises ToolError for what may not be done at this point of the run."""
    if preview.question:
        return _put_question(state, env, preview.question)
    is_answer_only = state["task_type"] == "analysis" and state["task"]["is_route_fixed"]
    if is_answer_only and preview.effect in ("plans", "writes"):
        raise ToolError("The user chose to have an answer only. Say what would have to change.")
    rulings = [extension.judge_tool(step_of(state, env), state["call"]) for extension in EXTENSIONS]
    if not state["approved"] and preview.effect == "writes":
        return _edits_as_plan(state, env, context)
    if not state["approved"] and preview.needs_plan:
        raise ToolError("This needs an approved plan. Call propose_plan first.")
    if state["approved"] and preview.effect in ("writes", "runs") and env.stance("writes") == "stop":
        raise ToolError("The user has switched to plan mode, in which no file changes.")
    if context.needs:
        return _ask_to_reach(state, env, preview, context.needs)
    permit = state["permit"]
    if preview.effect == "writes":
        tests = [test for result in state["checks"]["baseline"].values() for test in result["tests"]]
        doubt = permissions.doubt_about_edit(env.workspace, permit, preview.changes, tests)
    else:
        doubt = permissions.doubt_about_call(env.workspace, permit, preview, state["work"]["interrupted"])
    follows = Permit(
        renames=permissions.renames_after(permit, preview.changes),
        writable=list(dict.fromkeys([*permit["writable"], *preview.guarded])),
    )
    if reason := " ".join(filter(None, (each.asks for each in rulings))):
        doubt = permissions.only_for_a_person(doubt, preview, reason)
    if not doubt:
        return {"permit": follows}
    answer = _answer(state, env, preview, doubt, is_allowed=any(each.allows for each in rulings))
    return _answered(state, env, preview, doubt, answer, follows)


def _answer(state: LoopState, env: Env, preview: Preview, doubt: Doubt, *, is_allowed: bool) -> Answer:
    """An extension can allow only what `--yes` would."""
    if doubt.needs_person or not (is_allowed or env.stance(preview.effect) == "allow"):
        is_allowed = _announce_question(state, env, doubt.summary)
    if is_allowed and not doubt.needs_person:
        return Answer(approved=True, by_person=False)
    effect = None if doubt.needs_person else preview.effect
    return env.ask(doubt.kind, doubt.summary, effect=effect, diff=doubt.diff, options=doubt.options)


def _announce_question(state: LoopState, env: Env, question: str) -> bool:
    """Whether an extension allows the call. Raises ToolError if one blocks it."""
    step = step_of(state, env)
    rulings = [extension.before_question(step, state["call"], question) for extension in EXTENSIONS]
    return any(each.allows for each in rulings)


def _answered(
    state: LoopState, env: Env, preview: Preview, doubt: Doubt, answer: Answer, follows: Permit
) -> LoopState:
    if not answer.approved:
        return _refused(state, doubt, answer)
    if answer.option == "always" and preview.trust:
        trust.decide(env.root, *preview.trust, trusted=True)
    if answer.option == "conversation":
        env.context.get("command_rules", []).append(preview.rule)
    if doubt.kind == "write" and not answer.by_person:
        notify(f"Also changing {', '.join(change.path for change in preview.changes)}, beyond the plan.")
    return {"permit": follows | doubt.grants}


def _ask_to_reach(state: LoopState, env: Env, preview: Preview, needs: Sequence[str]) -> LoopState:
    _announce_question(state, env, f"Allow {', '.join(needs)}?")
    answer, permit = ask_for_hosts(
        state, env, preview.about, needs, for_checks=preview.effect == "reads", has_run=bool(preview.command)
    )
    if answer.approved:
        return {"permit": permit}
    doubt = Doubt("command", "", reason=f"{', '.join(needs)} stays blocked.")
    return merged(_refused(state, doubt, answer), {"permit": permit})


def _refused(state: LoopState, doubt: Doubt, answer: Answer) -> LoopState:
    if answer.by_person:
        refusal = f"{doubt.reason} The user refused. {answer.note}"
        return merged(LoopState(refusal=refusal.strip()), _noted(state, answer.note))
    if doubt.advice:
        notify(doubt.advice, once=True)
    return {"refusal": f"{doubt.reason} It needs a person's approval, and there is nobody to ask.".strip()}


def _put_question(state: LoopState, env: Env, question: str) -> LoopState:
    """Before approval, an unanswered question ends the run. After it, the work must not be lost to one."""
    answer = env.ask("clarify", question, effect=None)
    if not answer.note and not state["approved"]:
        return merged(LoopState(), ended("rejected", f"The model needs to know: {question}"))
    return merged(LoopState(answer=answer.note), _noted(state, answer.note))


def _noted(state: LoopState, note: str) -> LoopState:
    return {"task": {"notes": [*state["task"]["notes"], note]}} if note else {}


def _edits_as_plan(state: LoopState, env: Env, context: ToolContext) -> LoopState:
    """The reply's edits stay pending, and are made once the user has approved their diff."""
    changes: list[Change] = []
    for pending in pending_calls(state["transcript"]):
        with suppress(ToolError):  # The model hears of a bad call when its turn comes.
            tool, call = resolve(context, pending, extension_tools(context))
            changes += tool.preview(context, call["args"]).changes
    said = last_step(state["transcript"])[0]["content"].strip() or state["task"]["request"]
    plan = plan_of_edits(said.partition("\n")[0][:200], changes)
    return merged(over("planned"), offered(env, plan, changes))
