"""`run`, `undo` and `redo`, and seeing a task through its questions."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...schemas.events import Approval, Done
from ...schemas.task import Status, TaskType
from ...services.conversation import Conversation
from ...session import Outcome, Session
from .render import Renderer, print_json
from .screen import is_interactive, read_line

if TYPE_CHECKING:
    from ...services.workspace import Reverted

EXIT_CODES: dict[Status, int] = {
    "answered": 0,
    "passed": 0,
    "unchecked": 0,
    "failed": 1,
    "rejected": 3,
    "cancelled": 130,
}


def run(
    conversation: Conversation,
    flags: dict[str, Any],
    task: str | None,
    *,
    yes: bool,
    as_json: bool,
    task_type: TaskType | None,
) -> int:
    """With no task, resumes the conversation's unfinished one. Only a terminal is ever read from."""
    screen = Renderer()
    attended = is_interactive() and not as_json
    session = Session(
        conversation, print_json if as_json else screen, flags=flags, yes=yes, attended=attended
    )
    done = see_through(
        session, screen, session.resume if task is None else lambda: session.send(task, task_type)
    )
    return EXIT_CODES[done.status]


def see_through(session: Session, screen: Renderer, begin: Callable[[], Outcome]) -> Done:
    try:
        outcome = begin()
        while isinstance(outcome, Approval):
            try:
                reply = read_answer(outcome)
            except KeyboardInterrupt:
                return session.leave()
            screen.wait()
            outcome = session.answer(outcome, reply)
        return outcome
    finally:
        screen.rest()


def read_answer(question: Approval) -> str:
    choices = ["keep", "restore"] if question.kind == "stuck" else ["yes", "no", *question.options]
    other = {"stuck": ", or a hint", "trust": ""}.get(question.kind, ", or say what to change")
    while (reply := read_line(f"[{'/'.join(choices)}{other}] ")) is not None:
        if reply.strip():
            return reply
    return "no"


def undo(root: Path, *, again: bool = False) -> int:
    """`again` redoes. Exits 1 if a file could not be changed because the user had edited it."""
    screen = Renderer()
    session = Session(Conversation.new(root), screen)
    return show_reverted(screen, session.redo() if again else session.undo(), again=again)


def show_reverted(screen: Renderer, reverted: "Reverted | None", *, again: bool) -> int:
    screen.rest()
    if reverted is None:
        screen.say(f"Nothing to {'redo' if again else 'undo'}.")
        return 0
    if reverted.files:
        screen.say(f"{'Applied again' if again else 'Restored'}: {', '.join(reverted.files)}")
    if reverted.conflicts:
        screen.say(f"Kept your later edits in: {', '.join(reverted.conflicts)}", "yellow")
    if not reverted.files and not reverted.conflicts:
        screen.say("The files were that way already.")
    return 1 if reverted.conflicts else 0
