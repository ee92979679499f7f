"""The start of a run: its folder, its settings and its model. A set-up error here is raised to the caller."""

import time
import uuid
from typing import cast

from langchain_core.messages import HumanMessage

from ...core.config import repository_settings, trust_repository_settings
from ...core.llm import current_model
from ...core.scope import current_scope, notify, workspace_root
from ...core.settings import without_login
from ...schemas.events import Start
from ...services.setup import ensure_server
from ...services.supervisor import require_task
from ..runtime import ask, run_context, scope_of
from ..state import MAX_RETRIES, AgentState, Json, Update, fresh_run


def begin_node(state: AgentState) -> Update:
    """Pins the workspace, because a resumed run has no context and may start in another folder."""
    context, last = run_context(), state["messages"][-1:]
    request = require_task(last[0].text if last and isinstance(last[0], HumanMessage) else "")
    update: Update = fresh_run() | {
        "workspace": str(workspace_root(context.get("workspace") or ".")),
        "run_id": context.get("run_id") or uuid.uuid4().hex,
        "flags": context.get("flags", {}),
        "started": time.time(),
        "request": request,
    }
    start = Start(run_id=update["run_id"], task=request, workspace=update["workspace"])
    scope_of(cast("AgentState", update)).emit(start)
    return update


def settings_node(state: AgentState) -> Update:
    """Asks before a repository's `.env` may decide where code goes, or what runs."""
    scope, context = current_scope(), run_context()
    found = repository_settings(scope.root)
    if not found.guarded or found.trusted or found.ignored() in scope.said:
        return {}
    can_ask = callable(context.get("approve")) or (context.get("attended") and not context.get("approve"))
    if can_ask and found.trusted is None:
        answer = ask("trust", found.question(), grantable=False, options=["never"])
        if answer.approved or answer.option:
            trust_repository_settings(scope.root, found.guarded, trusted=answer.approved)
        if answer.approved:
            return {}
    notify(found.ignored(), once=True)
    return {}


def connect_node(state: AgentState) -> Update:
    settings = current_scope().settings
    ensure_server(settings)
    if (model := current_model()).remote:
        notify(
            f"Code is sent off this machine, to {model.name} by way of {without_login(settings.chat_url)}.",
            once=True,
        )
    return {"limits": fresh_limits(state)}


def fresh_limits(state: AgentState) -> Json:
    """A full allowance, on top of what has been spent."""
    settings = current_scope().settings
    return {
        "calls": state["usage"]["calls"] + settings.max_steps,
        "seconds": state["usage"]["seconds"] + settings.max_model_seconds,
        "retries": state["retry_count"] + MAX_RETRIES,
    }
