"""Gives the model what the user has typed since its last step."""

from collections.abc import Callable

from ..core.scope import current_scope, notify
from ..core.tokens import shorten
from .runtime import run_context
from .state import AgentState, State, Update, merged
from .views import with_note


def unread_steering(state: AgentState) -> list[str]:
    inbox = run_context().get("inbox")
    typed = inbox.steering() if inbox else []
    return [text for text in dict.fromkeys(typed) if text not in state["task"]["steered"]]


def steered(node: Callable[[State], State]) -> Callable[[State], AgentState]:
    """For a node whose model can act on it. What none of them reads becomes the next task."""

    def steered_node(state: State) -> AgentState:
        new = unread_steering(state)
        if not new:
            return node(state)
        told: Update = {"task": {"steered": [*state["task"]["steered"], *new]}}
        for text in new:
            told = merged(told, with_note(merged(state, told), text))
        calls = current_scope().usage.calls
        update = node(merged(state, told))
        if current_scope().usage.calls == calls:
            return update
        run_context()["inbox"].mark_read(new)
        notify(f"The model has read what you added: {shorten(' '.join(new), 60)}")
        return merged(told, update)

    return steered_node
