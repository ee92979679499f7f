"""`run`, `undo` and `redo`, and seeing a task through its questions."""

import sys
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...core.decoding import decode_bytes
from ...core.errors import SetupError
from ...schemas.approval import Question
from ...schemas.events import Approval, Done
from ...schemas.task import Status, TaskType
from ...session import MAX_OUTPUT_BYTES, Conversation, Outcome, Session
from ..commands import permissions, run_of_turn
from ..reverting import lines_for
from . import slash
from .badge import Badge
from .render import Renderer, print_json
from .screen import is_interactive, plain
from .typeahead import Typeahead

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
_ENDS_WITH_THE_RUN = "`{0}` ends with this run. In a conversation, `mini-cursor`, it keeps running."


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
    output: str = "",
    strict: bool = False,
) -> int:
    """With no task, resumes the conversation's unfinished one. Only a terminal is asked for answers."""
    screen: Renderer = Renderer(conversation.root, typeahead=Typeahead(badge=Badge(lambda: session)))
    listener, attended = (print_json, False) if as_json else (screen, is_interactive())
    session = Session(conversation, listener, flags=flags, yes=yes, attended=attended, progress=not as_json)

    def begin() -> Outcome:
        return session.resume() if task is None else session.send(task, task_type)

    if output:
        session.show_output(output)
    with closing(session):
        done = begin() if as_json else see_through(session, screen, begin)
        for process in () if as_json else [each for each in session.processes() if each.is_running]:
            screen.say(_ENDS_WITH_THE_RUN.format(process.command), "dim")
    assert isinstance(done, Done)
    return EXIT_CODES[done.status] or int(strict and bool(done.findings or _has_failing_check(conversation)))


def _has_failing_check(conversation: Conversation) -> bool:
    last_results = {record["command"]: record["ok"] for record in conversation.records("check")}
    return not all(last_results.values())


def piped_output() -> str:
    """Reads all of standard input. Questions then come from the terminal, if there is one."""
    if sys.stdin.isatty():
        raise SetupError('--stdin needs a pipe, as in `pytest | mini-cursor run --stdin "fix this"`.')
    data = sys.stdin.buffer.read(MAX_OUTPUT_BYTES + 1)
    if len(data) > MAX_OUTPUT_BYTES:
        raise SetupError(f"The input is over {MAX_OUTPUT_BYTES:,} bytes. Pass it through `tail` or `grep`.")
    if not data.strip():
        raise SetupError("Nothing came through the pipe. If the command writes to stderr, add 2>&1 to it.")
    with suppress(OSError):
        if sys.stdout.isatty():
            sys.stdin = Path("CON" if sys.platform == "win32" else "/dev/tty").open(errors="replace")  # noqa: SIM115
    decoded = decode_bytes(data)
    return decoded.text if decoded else data.decode(errors="replace")


def see_through(session: Session, screen: Renderer, begin: Callable[[], Outcome]) -> Done:
    try:
        screen.wait()
        outcome = begin()
        while isinstance(outcome, Approval):
            try:
                reply = read_answer(outcome, session)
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


def switched_mode(session: Session, line: str) -> str:
    """Performs /permissions, which does not wait for a task's end. Empty for any other line."""
    name, argument = slash.parse(line) or ("", "")
    if name != "permissions":
        return ""
    try:
        return permissions(session, argument, str)[0]
    except SetupError as error:
        return str(error)


def read_answer(question: Question, session: Session | None = None) -> str:
    """The end of input declines. Esc, Ctrl-C and `quit` raise KeyboardInterrupt."""
    if question.kind == "limit":
        return _read_reply("[yes/no (stop, and keep the work)] ", ["yes", "no"], session) or "no"
    if question.kind == "clarify":
        return _read_reply("[your answer] ", [], session) or ""
    choices = ["keep", "restore"] if question.kind == "stuck" else ["yes", "no", *question.options]
    other = {"stuck": ", or a hint", "trust": ""}.get(question.kind, ", or say what to change")
    listed = "/".join("each (yes, show each edit)" if choice == "each" else choice for choice in choices)
    return _read_reply(f"[{listed}{other}] ", choices, session) or "no"


def _read_reply(hint: str, choices: list[str], session: Session | None) -> str | None:
    from .prompt import read_reply

    badge = Badge(lambda: session) if session else None
    while (reply := read_reply(hint, badge)) is not None:
        word, command = reply.strip().lower(), slash.parse(reply)
        if command == ("quit", ""):
            raise Leaving
        if session and word.startswith("/") and (said := switched_mode(session, reply)):
            print(f"{plain(said)}\nThis question still needs your answer.")
        elif command and word not in choices and (word in ("help", "?") or word.startswith("/")):
            print("Answer the question first, or stop the task with Esc.")
        elif word:
            return next((choice for choice in choices if choice[:1] == word), reply)
    return None


def undo(root: Path, verb: str, *, partial: bool, path: str = "", turn: int | None = None) -> int:
    """`verb` is undo or redo. Exits 1 if a file could not be changed because the user had edited it."""
    if sum((partial, bool(path), turn is not None)) > 1:
        raise SetupError("Give only one of a file, --before and --partial.")
    screen = Renderer()
    session = Session(Conversation.new(root) if turn is None else Conversation.latest(root), screen)
    command = "" if path or turn else f"`mini-cursor {verb} --partial`"
    if turn is not None:
        reverted: Reverted | None = session.rewind(run_of_turn(session, str(turn)))
    elif path:
        reverted = session.undo_file(path)
    else:
        reverted = session.undo(partial=partial) if verb == "undo" else session.redo(partial=partial)
    screen.rest()
    has_conflicts = bool(reverted and reverted.conflicts)
    for line in lines_for(reverted, verb, partial=command):
        screen.say(line, "yellow" if has_conflicts else None)
    return int(has_conflicts)
