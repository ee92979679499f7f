"""Analysis: an answer with its sources. Nothing is approved on this route, so the gate lets nothing write."""

from collections.abc import Callable
from functools import partial

from langchain_core.messages import BaseMessage

from ...core.chat import Completion, Request, complete
from ...core.errors import ModelError, ToolsUnsupported
from ...core.scope import emit, notify
from ...prompts import analysis as prompts
from ...prompts.brief import Brief
from ...schemas.events import Message
from ...services import intent
from ...services.citations import footnote
from ..router import out_of_budget
from ..state import AgentState, Update
from ..views import brief_of
from .tool_loop import NO_TOOLS, can_use_tools, is_stalled, offered, take_turn


def answer_node(state: AgentState) -> Update:
    may_call = can_use_tools() and not is_stalled(state) and not out_of_budget(state)
    may_call = may_call and (state["needs_code"] or not intent.is_small_talk(state["request"]))
    tools = offered(state, _opening(state, tools=True)) if may_call else []
    if not (state["needs_code"] or tools or state["transcript"]):
        return _answered(complete(prompts.chat(brief_of(state)), Request(1000, 0.3, show=True)), [])
    last_word = prompts.ANSWER_NOW if state["transcript"] and not tools else ""
    try:
        reply, update = take_turn(state, _opening(state, tools=bool(tools)), tools, last_word)
    except ToolsUnsupported:
        if not tools:
            raise
        notify(NO_TOOLS, once=True)
        return {}
    return update | {"stage": "tools"} if tools and reply.calls else _answered(reply, state["shown"])


def _opening(state: AgentState, *, tools: bool) -> Callable[[Brief], list[BaseMessage]]:
    return partial(prompts.question, tools=tools) if state["needs_code"] else prompts.chat


def _answered(reply: Completion, shown: list[str]) -> Update:
    if not reply.text.strip():
        raise ModelError("The model gave no answer. Try again, or put the question another way.")
    if sources := footnote(reply.text, shown):
        emit(Message(content=sources))
    summary = "The answer was cut off: it grew too long, or repeated itself." if reply.cut_off else ""
    return {"status": "answered", "answer": reply.text.strip() + sources, "summary": summary}
