"""A model may say that nothing needs changing, or that it cannot. Neither hands over to a rewrite."""

from ...core.scope import emit
from ...core.tokens import listed
from ...prompts.transcript import with_answer
from ...schemas.events import Message
from ...services.citations import footnote
from ..state import AgentState, Update, ended


def cannot(reason: str) -> Update:
    return ended("failed", f"The model says that it cannot do this: {reason}")


def no_change(state: AgentState, reason: str) -> Update:
    """Failing tests that the task is about outrank the model's word."""
    if targets := state["found"]["targets"]:
        return ended("failed", f"The model sees nothing to change, but {listed(targets)} fails. {reason}")
    answer = reason + footnote(reason, state["found"]["shown"])
    emit(Message(content=answer))
    return {
        "status": "answered",
        "transcript": with_answer(state["transcript"], reason),
        "outcome": {"answer": answer, "summary": "Nothing was changed."},
    }
