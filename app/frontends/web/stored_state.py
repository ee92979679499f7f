"""A conversation's state, read from its log and so the same after a restart."""

from typing import Literal

from ...schemas.events import Approval
from ...session import Conversation, Session
from .at_work import run_at_work

State = Literal["running", "waiting", "stopped", "idle"]


def awaited_question(session: Session) -> Approval | None:
    """The open question, unless the task was cancelled at it."""
    question = session.open_question()
    marks = list(session.conversation.records("approval", "done")) if question else []
    return question if marks and marks[-1]["type"] == "approval" else None


def stored_state(conversation: Conversation) -> tuple[State, Approval | None]:
    """For a conversation that this server is not running. A terminal may be."""
    if not conversation.open_run():
        return "idle", None
    # In this order, a task that reaches a question meanwhile cannot pass for a stopped one.
    is_running = run_at_work(conversation) is not None
    session = Session(conversation, lambda event: None)
    if question := awaited_question(session):
        return "waiting", question
    if is_running:
        return "running", None
    return ("stopped" if session.unfinished_task() else "idle"), None


def last_system_prompt(conversation: Conversation) -> str | None:
    """The one that came with its last task, if any did."""
    marks = list(conversation.records("start", "system_prompt"))
    return marks[-1].get("content") if marks else None
