"""Ties each answer to the question that was open when it was given.

LangGraph stores a bare `Command(resume=...)` with the top graph's checkpoint. After a stop or a crash it
hands that value to whichever question comes next. A value that is keyed by an interrupt's id is not stored.
"""

from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import replace
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command, Interrupt, interrupt

from ..core.exits import filtered
from ..schemas.approval import Answer, Question
from .state import RunContext


class AnsweredOnce(CompiledStateGraph[Any, RunContext, Any, Any]):
    """`invoke` and the other ways to run a graph all go through these two, so they filter its output."""

    def stream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Iterator[Any]:
        if _is_answer(input):
            input = _addressed(input, self.get_state(config or {}).interrupts)
        yield from map(filtered, super().stream(input, config, **options))

    async def astream(
        self, input: Any, config: RunnableConfig | None = None, **options: Any
    ) -> AsyncIterator[Any]:
        if _is_answer(input):
            input = _addressed(input, (await self.aget_state(config or {})).interrupts)
        async for part in super().astream(input, config, **options):
            yield filtered(part)


def wait_for_answer(question: Question) -> Answer:
    """Stops the run until this very question is answered. An answer to another is passed over."""
    while True:
        reply = interrupt(question.model_dump(mode="json", exclude_none=True))
        if not isinstance(reply, dict):  # As when this graph runs inside the caller's own.
            return Answer.parse(reply, question)
        if reply.get("id") == question.id:
            answer = Answer.parse(reply.get("answer"), question)
            return answer.model_copy(update={"note": reply.get("note") or answer.note})


def _is_answer(graph_input: object) -> bool:
    return isinstance(graph_input, Command) and graph_input.resume is not None


def _addressed(command: Command[Any], pending: Sequence[Interrupt]) -> Command[Any] | None:
    """With no question open, the answer is dropped and the run merely goes on."""
    given = command.resume
    is_keyed = isinstance(given, dict) and "id" not in given
    replies = {}
    for each in pending:
        reply = (given or {}).get(each.id) if is_keyed else given
        if reply is not None:
            replies[each.id] = reply if isinstance(reply, dict) else {"id": each.value["id"], "answer": reply}
    if replies or command.update or command.goto:
        return replace(command, resume=replies or None)
    return None
