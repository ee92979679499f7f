"""Gives the model what the user has typed since its last step."""

from collections.abc import Callable

from ..core.scope import notify
from ..core.tokens import shorten
from .env import Env
from .state import AgentState, State, Update, merged, with_note


def unread_steering(state: AgentState, env: Env) -> list[str]:
    inbox = env.context.get("inbox")
    typed = inbox.steering() if inbox else []
    return [text for text in dict.fromkeys(typed) if text not in state["task"]["notes"]]


def steered(node: Callable[[State, Env], State]) -> Callable[[State, Env], AgentState]:
    """For a node whose model can act on the user's words. What no such node reads becomes the next task."""

    def steered_node(state: State, env: Env) -> AgentState:
        new, calls = unread_steering(state, env), env.scope.usage.calls
        noted: Update = {}
        for text in new:
            noted = merged(noted, with_note(merged(state, noted), text))
        update = node(merged(state, noted), env)
        if not new or env.scope.usage.calls == calls:
            return update
        env.context["inbox"].mark_read(new)
        notify(f"The model has read what you added: {shorten(' '.join(new), 60)}")
        return merged(noted, update)

    return steered_node
