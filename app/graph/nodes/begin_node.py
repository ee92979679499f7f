"""The start of a run: its folder, its settings and its model. A set-up error here is raised to the caller."""

import time
import uuid

from langchain_core.messages import HumanMessage

from ...core.config import SERVERS_FLAG
from ...core.llm import current_model
from ...core.paths import workspace_root
from ...core.scope import current_scope, notify
from ...core.settings import without_login
from ...history.relocation import relocation_hint
from ...prompts.transcript import entry
from ...schemas.events import Start, Usage
from ...schemas.transcript import Entry, Kind
from ...services.prompt_files import expanded
from ...services.supervisor import require_task
from ...setup import ensure_server
from ...tools.repository_config import trust_requests
from ..runtime import ask, run_context, scope_of, show_stage
from ..state import MAX_RETRIES, AgentState, Limits, Run, Update, fresh_state, merged
from ..views import root_of


def begin_node(state: AgentState) -> Update:
    """Pins the workspace, because a resumed run has no context and may start in another folder."""
    context, last = run_context(), state["messages"][-1:]
    request = require_task(last[0].text if last and isinstance(last[0], HumanMessage) else "")
    run = Run(
        id=context.get("run_id") or uuid.uuid4().hex,
        workspace=str(workspace_root(context.get("workspace") or ".")),
        # An editor's servers come with their keys, which must not be written to a checkpoint.
        flags={name: value for name, value in context.get("flags", {}).items() if name != SERVERS_FLAG},
        started=time.time(),
        notices=[],
    )
    earlier = _earlier_turns(state)
    shown = [entry("output", text) for text in context.get("outputs", ())]
    begun: Update = {
        "run": run,
        "usage": Usage().model_dump(),
        "found": {"unfixed": earlier[-1].get("unfixed", []) if earlier else []},
        "task": {"request": request, "text": request, "is_route_fixed": bool(context.get("task_type"))},
        "transcript": [*earlier, entry("request", request), *shown],
    }
    scope = scope_of(begun)
    scope.emit(Start(run_id=run["id"], task=request, workspace=run["workspace"]))
    run["untrusted"] = [
        {"digest": pending.digest, "question": pending.question}
        for pending in trust_requests(scope.root)
        if pending.trusted is None and pending.ignored not in scope.said
    ]
    return merged(fresh_state(), begun)


def _earlier_turns(state: AgentState) -> list[Entry]:
    """From a conversation's log, from the checkpointer's thread, or else from the caller's messages."""
    if transcript := run_context().get("transcript") or state.get("transcript"):
        return transcript
    kinds: dict[str, Kind] = {"human": "request", "ai": "answer"}
    return [entry(kinds[each.type], each.text) for each in state["messages"][:-1] if each.type in kinds]


def settings_node(state: AgentState) -> Update:
    """Asks before a repository may decide where code goes, or what runs."""
    context = run_context()
    can_ask = callable(context.get("approve")) or (context.get("attended") and not context.get("approve"))
    # The questions were fixed by `begin`, so an answer cannot come to stand for a file that changed since.
    answers = {
        each["digest"]: ask("trust", each["question"], grantable=False, options=["never"])
        for each in (state["run"]["untrusted"] if can_ask else ())
    }
    for pending in trust_requests(root_of(state)):
        answer = answers.get(pending.digest)
        if answer and (answer.approved or answer.option):
            pending.decide(answer.approved)
        if not (answer.approved if answer else pending.trusted):
            notify(pending.ignored, once=True)
    return {}


def command_node(state: AgentState) -> Update:
    """One of the user's own commands becomes its text. It comes after the question of trust."""
    request = require_task(expanded(root_of(state), state["task"]["request"]))
    return {"task": {"request": request, "text": request}}


def connect_node(state: AgentState) -> Update:
    show_stage("routing")
    settings = current_scope().settings
    ensure_server(settings)
    model = current_model()
    for warning in model.warnings:
        notify(warning, once=True)
    if hint := relocation_hint(root_of(state)):
        notify(hint, once=True)
    if model.remote:
        notify(
            f"Code is sent off this machine, to {model.name} by way of {without_login(settings.chat_url)}.",
            once=True,
        )
    return {"run": {"limits": fresh_limits(state)}}


def fresh_limits(state: AgentState) -> Limits:
    """A full allowance, on top of what has been spent."""
    settings = current_scope().settings
    return Limits(
        calls=state["usage"]["calls"] + settings.max_steps,
        seconds=state["usage"]["seconds"] + settings.max_model_seconds,
        retries=state["retry_count"] + MAX_RETRIES,
    )


def limit_reached(state: AgentState) -> str:
    settings = current_scope().settings
    if state["usage"]["calls"] >= state["run"]["limits"]["calls"]:
        return f"The budget of {settings.max_steps} model calls ran out; the setting max_steps raises it."
    seconds = settings.max_model_seconds
    return f"The budget of {seconds:g} s of model time ran out; the setting max_model_seconds raises it."
