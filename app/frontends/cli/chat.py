"""The conversation in a terminal, or from piped lines."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from ...core.config import load_settings, repository_settings
from ...core.errors import MiniCursorError, SetupError
from ...services.conversation import Conversation
from ...session import Session
from .render import Renderer
from .screen import is_interactive, read_line
from .tasks import see_through, show_reverted

HELP = """\
Ask about the code, or say what to change. Nothing is changed until you approve a plan.
  @path    put a file in front of the model
  /undo    take back the last task's changes
  /redo    apply them again
  /commit  commit this conversation's changes
  Ctrl-C   stop the task
  quit     leave"""


def chat(conversation: Conversation, flags: dict[str, Any], *, yes: bool) -> int:
    screen = Renderer()
    session = Session(conversation, screen, flags=flags, yes=yes)
    _require_model(session, screen, flags)
    screen.say(f"Mini Cursor in {session.root}. Type a task, or `help`.", "dim")
    if task := session.unfinished_task():
        screen.say(f"Resuming: {task}", "dim")
        _attempt(screen, partial(see_through, session, screen, session.resume))
    read = _task_reader()
    while (line := read()) is not None:
        if line.strip().lower().removeprefix("/") in ("quit", "exit", "q"):
            break
        if line.strip():
            _attempt(screen, partial(_handle, session, screen, line.strip()))
    if conversation.run_ids():
        screen.say(f"To go on later: mini-cursor --resume {conversation.id}", "dim")
    return 0


def _handle(session: Session, screen: Renderer, line: str) -> None:
    word = line.lower().removeprefix("/")
    if word == "help":
        screen.say(HELP)
    elif word in ("undo", "redo"):
        show_reverted(screen, session.undo() if word == "undo" else session.redo(), again=word == "redo")
    elif re.fullmatch(r"/[a-z-]+", line) and word != "commit":
        screen.say(f"There is no command {line}. `help` lists them.", "red")
    else:
        screen.wait()
        see_through(session, screen, partial(session.send, line))


def _attempt(screen: Renderer, action: Callable[[], object]) -> None:
    """In a terminal the conversation outlives an error. A script is stopped by it."""
    try:
        action()
    except (MiniCursorError, KeyboardInterrupt) as error:
        if not is_interactive():
            raise
        screen.say(str(error) or "Stopped.", "red")


def _require_model(session: Session, screen: Renderer, flags: dict[str, Any]) -> None:
    """With no model answering, a person is offered `setup`."""
    from ...core.llm import model_info
    from ...services.setup import ensure_server
    from .setup import noticing, setup

    settings, repository = load_settings(session.root, flags), repository_settings(session.root)
    if not is_interactive() or (repository.guarded and repository.trusted is None):
        return  # The first task reports it, or asks about the server that the .env names.
    try:
        with noticing(session.root, flags):
            ensure_server(settings)
            model_info(settings)
    except SetupError as error:
        screen.say(str(error), "yellow")
        reply = read_line("Set up a model now? [Y/n] ")
        if reply is None or reply.strip().lower() not in ("", "y", "yes"):
            raise SetupError(
                "Mini Cursor needs a model. Run `mini-cursor setup` when you are ready."
            ) from None
        setup(session.root, flags)


def _task_reader() -> Callable[[], str | None]:
    if not is_interactive():
        return partial(read_line, "> ")
    from prompt_toolkit import PromptSession

    # Unlike input(), it takes a pasted traceback as one message.
    prompt: PromptSession[str] = PromptSession("\n> ")

    def read() -> str | None:
        try:
            return prompt.prompt()
        except KeyboardInterrupt:
            return ""
        except EOFError:
            return None

    return read
