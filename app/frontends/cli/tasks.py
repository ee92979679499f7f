"""`run`, `undo` and `redo`, and seeing a task through its questions."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...schemas.approval import Question
from ...schemas.events import Approval, Done
from ...schemas.task import Status, TaskType
from ...session import Conversation, Outcome, Session
from . import slash
from .render import Renderer, print_json
from .screen import is_interactive

if TYPE_CHECKING:
    from ...session import Reverted

EXIT_CODES: dict[Status, int] = {
    "answered": 0,
    "passed": 0,
    "unchecked": 0,
    "failed": 1,
    "rejected": 3,
    "cancelled": 130,
}


class Leaving(KeyboardInterrupt):
    """The user typed `quit`."""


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
    listener, attended = (print_json, False) if as_json else (screen, is_interactive())
    session = Session(conversation, listener, flags=flags, yes=yes, attended=attended, progress=not as_json)

    def begin() -> Outcome:
        return session.resume() if task is None else session.send(task, task_type)

    done = begin() if as_json else see_through(session, screen, begin)
    assert isinstance(done, Done)
    return EXIT_CODES[done.status]


def see_through(session: Session, screen: Renderer, begin: Callable[[], Outcome]) -> Done:
    try:
        screen.wait()
        outcome = begin()
        while isinstance(outcome, Approval):
            try:
                reply = read_answer(outcome)
            except Leaving:
                session.leave()
                raise
            except KeyboardInterrupt:
                return session.leave()
            screen.wait()
            outcome = session.answer(outcome, reply)
        return outcome
    finally:
        screen.rest()


def read_answer(question: Question) -> str:
    """The end of input declines. Ctrl-C and `quit` raise KeyboardInterrupt."""
    if question.kind == "clarify":
        return _read_reply("[your answer] ", []) or ""
    choices = ["keep", "restore"] if question.kind == "stuck" else ["yes", "no", *question.options]
    other = {"stuck": ", or a hint", "trust": ""}.get(question.kind, ", or say what to change")
    listed = "/".join("each (yes, show each edit)" if choice == "each" else choice for choice in choices)
    return _read_reply(f"[{listed}{other}] ", choices) or "no"


def _read_reply(hint: str, choices: list[str]) -> str | None:
    from .prompt import read_reply

    while (reply := read_reply(hint)) is not None:
        word, command = reply.strip().lower(), slash.parse(reply)
        if command == ("quit", ""):
            raise Leaving
        if command and word not in choices and (word in ("help", "?") or word.startswith("/")):
            print("Answer the question first, or stop the task with Ctrl-C.")
        elif word:
            return next((choice for choice in choices if choice[:1] == word), reply)
    return None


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
