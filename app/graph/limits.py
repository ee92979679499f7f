"""The allowance of model calls and model time. When it is used up, the user is asked for another."""

from ..core.errors import LimitReached
from ..schemas.events import Usage
from .env import Env
from .state import AgentState, Update, ended


def limit_reached(state: AgentState, env: Env) -> str:
    """The limit that the task has reached, in words. Empty if it may go on."""
    now, start, settings = env.scope.usage, Usage(**state["run"]["counted_from"]), env.settings
    if now.calls - start.calls >= settings.max_steps:
        return f"The task has taken {settings.max_steps} model calls, which is the setting max_steps."
    seconds = settings.max_model_seconds
    if seconds and now.seconds - start.seconds >= seconds:
        return f"The task has taken {seconds:g} s of model time, which is the setting max_model_seconds."
    return ""


def ask_to_go_on(state: AgentState, env: Env) -> Update:
    """Empty below the limits. Without a yes the run stops, and its work stays in place."""
    limit = limit_reached(state, env)
    if not limit:
        return {}
    if env.ask("limit", f"{limit} Go on?", effect=None).approved:
        return {"run": {"counted_from": env.scope.usage.model_dump()}}
    if env.context.get("can_resume"):
        raise LimitReached(f"{limit} Its work stays.")
    return ended("cancelled", f"{limit} Its work stays.")
