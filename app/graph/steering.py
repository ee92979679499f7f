"""Gives the model what the user has typed since its last step."""

from collections.abc import Callable

from ..history.inbox import Waiting
from ..schemas.events import Notice
from .env import Env
from .state import AgentState, State, Update, merged, with_note


def unread_steering(state: AgentState, env: Env) -> list[Waiting]:
    inbox = env.context.get("inbox")
    return inbox.steering(state["task"]["notes"]) if inbox else []


def steered(node: Callable[[State, Env], State]) -> Callable[[State, Env], AgentState]:
    """For a node whose model can act on the user's words. What no such node reads goes back to the user."""

    def steered_node(state: State, env: Env) -> AgentState:
        unread, calls = unread_steering(state, env), env.scope.usage.calls
        if not unread or state["work"]["is_scripted"]:
            return node(state, env)
        inbox = env.context["inbox"]
        for text in inbox.take([each for each in unread if each.kind == "steer"], for_model=True):
            env.scope.emit(Notice.of_user(text))
        noted: Update = {}
        for each in unread:
            noted = merged(noted, with_note(merged(state, noted), each.text))
        update = node(merged(state, noted), env)
        # If the node called no model, the words stay out of the notes, and the next step gets them again.
        return update if env.scope.usage.calls == calls else merged(noted, update)

    return steered_node
