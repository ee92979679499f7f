"""Analysis: an answer with its sources. Nothing is approved on this route, so the gate lets nothing write."""

from ...core.chat import Request, complete
from ...core.errors import ModelError
from ...core.llm import current_model
from ...core.scope import emit, notify
from ...prompts import stages
from ...prompts.fork import fitted, prompt
from ...prompts.transcript import entry, with_answer
from ...schemas.events import Message, Route
from ...services.citations import footnote
from ..state import AgentState, Update, new_loop
from ..views import workspace_of
from .begin_node import limit_reached


def question_node(state: AgentState) -> Update:
    return new_loop("answer", stages.ANSWER if state["task"]["needs_code"] else stages.CHAT)


def answer_node(state: AgentState) -> Update:
    end, text = state["loop"]["end"], state["loop"]["text"].strip()
    if end == "change_wanted":
        emit(Route(task_type="editing", reasoning=text, task=state["task"]["text"]))
        return {"task_type": "editing", "task": {"needs_code": True}}
    if end in ("no_change", "cannot"):
        emit(Message(content=text))
    elif end != "done":
        if end == "out_of_budget":
            notify(limit_reached(state))
        text = answer_now(state)
    if not text:
        raise ModelError("The model gave no answer. Try again, or put the question another way.")
    if sources := footnote(workspace_of(state), text, state["found"]["shown"]):
        emit(Message(content=sources))
    transcript = with_answer(state["transcript"], text)
    return {"status": "answered", "transcript": transcript, "outcome": {"answer": text + sources}}


def answer_now(state: AgentState) -> str:
    """With no tools, so that a model which goes in circles has to stop."""
    model = current_model()
    transcript = fitted(
        [*state["transcript"], entry("instruction", stages.ANSWER_NOW)], (), model.window
    ).transcript
    reply = complete(prompt(transcript, ()), Request(model.reply_tokens, model.tool_temperature, show=True))
    return "" if reply.bad_call else reply.text.strip()
