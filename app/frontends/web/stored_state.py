"""A conversation's state, read from its log and so the same after a restart."""

from typing import Literal

from ...schemas.events import Approval
from ...session import Conversation, Session

State = Literal["running", "waiting", "stopped", "idle"]


def awaited_question(session: Session) -> Approval | None:
    """The open question, unless the task was cancelled at it."""
    question = session.open_question()
    marks = list(session.conversation.records("approval", "done")) if question else []
    return question if marks and marks[-1]["type"] == "approval" else None


def stored_state(conversation: Conversation) -> tuple[State, Approval | None]:
    """For a conversation that this server is not running."""
    if not conversation.open_run():
        return "idle", None
    session = Session(conversation, lambda event: None)
    if not session.unfinished_task():
        return "idle", None
    question = awaited_question(session)
    return ("waiting" if question else "stopped"), question


def last_system_prompt(conversation: Conversation) -> str | None:
    """The one that came with its last task, if any did."""
    marks = list(conversation.records("start", "system_prompt"))
    return marks[-1].get("content") if marks else None
