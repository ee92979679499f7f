"""The start of a run: its folder, its settings and its model. A set-up error here is raised to the caller."""

import time
import uuid
from collections.abc import Callable

from langchain_core.messages import HumanMessage

from ...core.config import SERVERS_FLAG
from ...core.models.profile import ModelProfile
from ...core.paths import workspace_root
from ...core.scope import notify
from ...core.secrets import hide_typed
from ...core.settings import Settings, without_login
from ...history.relocation import relocation_hint
from ...project.known_secrets import learn_secrets
from ...prompts.transcript import add_once, entry
from ...schemas.events import Start
from ...schemas.transcript import Entry, Kind
from ...services.attachments import attached
from ...services.permissions import unlocked_files
from ...services.prompt_files import expanded
from ...services.supervisor import require_task
from ...setup import ensure_server
from ...tools.repository_config import trust_requests
from ..env import Env
from ..runtime import run_context, scope_of
from ..state import AgentState, Run, Update, fresh_state, merged


def begin_node(state: AgentState) -> Update:
    """Pins the workspace, because a resumed run has no context and may start in another folder."""
    context, last = run_context(), state["messages"][-1:]
    typed = require_task(last[0].text if last and isinstance(last[0], HumanMessage) else "")
    root = workspace_root(context.get("workspace") or ".")
    learn_secrets(root, walk=True)
    request = hide_typed(typed)
    has_secrets = request != typed
    run = Run(
        id=context.get("run_id") or uuid.uuid4().hex,
        workspace=str(root),
        # An editor's servers come with their keys, which must not be written to a checkpoint.
        flags={name: value for name, value in context.get("flags", {}).items() if name != SERVERS_FLAG},
        started=time.time(),
    )
    outputs = [entry("output", text) for text in context.get("outputs", ())]
    begun = merged(
        fresh_state(),
        {
            "run": run,
            "messages": [last[0].model_copy(update={"content": request})] if has_secrets else [],
            "task": {"request": request, "is_route_fixed": bool(context.get("task_type"))},
            "transcript": [*_earlier_turns(state), entry("request", request), *outputs],
        },
    )
    scope = scope_of(begun)
    scope.emit(Start(run_id=run["id"], task=request, workspace=run["workspace"]))
    untrusted = [
        {"digest": pending.digest, "question": pending.question}
        for pending in trust_requests(scope.root)
        if pending.trusted is None and pending.ignored not in scope.said
    ]
    return merged(begun, {"run": {"untrusted": untrusted}})


def _earlier_turns(state: AgentState) -> list[Entry]:
    """From a conversation's log, from the checkpointer's thread, or else from the caller's messages."""
    if transcript := run_context().get("transcript") or state.get("transcript"):
        return transcript
    kinds: dict[str, Kind] = {"human": "request", "ai": "answer"}
    return [entry(kinds[each.type], each.text) for each in state["messages"][:-1] if each.type in kinds]


def trust_node(state: AgentState, env: Env) -> Update:
    """Asks before a repository may decide where code goes, or what runs."""
    context = env.context
    is_at_hand = context.get("attended") and not context.get("has_said_yes", bool)()
    can_ask = callable(context.get("approve")) or is_at_hand
    # The questions were fixed by `begin`, so an answer cannot come to stand for a file that changed since.
    answers = {
        each["digest"]: env.ask("trust", each["question"], effect=None, options=["never"])
        for each in (state["run"]["untrusted"] if can_ask else ())
    }
    for pending in trust_requests(env.root):
        answer = answers.get(pending.digest)
        if answer and (answer.approved or answer.option):
            pending.decide(answer.approved)
        if not (answer.approved if answer else pending.trusted):
            notify(pending.ignored, once=True)
    return {}


def connect_node(state: AgentState, env: Env, serves: Callable[[ModelProfile, Settings], bool]) -> Update:
    """Runs with the settings and commands that were just trusted. `serves` accepts a model without tools."""
    env.show_stage("routing")
    request = require_task(expanded(env.root, state["task"]["request"]))
    ensure_server(env.settings)
    model = env.model
    for text in filter(None, [*model.warnings, relocation_hint(env.root)]):
        notify(text, once=True)
    if model.remote:
        address = without_login(env.settings.chat_url)
        notify(f"Code is sent off this machine, to {model.name} by way of {address}.", once=True)
    images = attached(env.root, request, typed=state["task"]["request"])
    return {
        "transcript": add_once(state["transcript"], "event", images),
        "run": {"uses_tools": not serves(model, env.settings)},
        "task": {"request": request},
        "permit": {"unlocked": unlocked_files(env.workspace, env.settings, request)},
    }
