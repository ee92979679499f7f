"""The analyst's policy: the agent's loop ends in an answer with its sources, or in a plan."""

from ...core.chat import Request
from ...core.errors import ModelError
from ...core.fences import closed
from ...core.scope import emit
from ...prompts import stages
from ...prompts.fork import Fork
from ...prompts.transcript import with_answer
from ...schemas.events import Message, Route
from ...services.citations import footnote
from ..env import Env
from ..state import AgentState, Update
from .toolbox import fork_of


def instruction(state: AgentState, env: Env) -> str:
    return stages.ANSWER if state["task"]["needs_code"] else stages.CHAT


def settle(state: AgentState, env: Env) -> Update:
    ending, text = state["work"]["ending"], state["work"]["text"]
    if ending == "planned":
        emit(Route(task_type="editing", reasoning="the model proposed a plan", task=state["task"]["request"]))
        return {"task_type": "editing"}
    if ending in ("no_change", "cannot"):
        emit(Message(content=closed(text)))
    elif ending != "done":
        text = answer_now(fork_of(state, env))
    if not text:
        raise ModelError("The model gave no answer. Try again, or put the question another way.")
    return answered(state, env, text, state["task"]["shown"])


def answered(state: AgentState, env: Env, text: str, shown: list[str]) -> Update:
    """Ends the run with `text`, which the user has seen, and its sources."""
    if sources := footnote(env.workspace, text, shown):
        emit(Message(content=sources))
    transcript = with_answer(state["transcript"], text)
    return {"status": "answered", "transcript": transcript, "outcome": {"answer": closed(text) + sources}}


def answer_now(fork: Fork) -> str:
    """The answer of a model that would not stop calling tools. Empty if it gives none."""
    request = Request(fork.model.window, fork.model.tool_temperature, show=True)
    reply = fork.ask_in_words(request, stages.ANSWER_NOW)
    return "" if reply.bad_call else reply.text.strip()
