"""One sitting at the chat: each line is a task, a command, or the user's own shell command."""

import signal
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ...core.errors import MiniCursorError, SetupError
from ...session import Conversation, Outcome, Session
from ..commands import paused_queue
from .badge import Badge
from .prompt import read_reply
from .render import Renderer
from .screen import is_interactive
from .slash import parse
from .tasks import Leaving, see_through, switched_mode
from .typeahead import Typeahead

_AFTER_A_STOP = "Type a correction to go on from here, or a new task. /resume goes on unchanged."


class Talk:
    def __init__(self, root: Path, flags: dict[str, Any], *, yes: bool) -> None:
        self.typeahead = Typeahead(self._typed, Badge(lambda: self.session))
        self.screen: Renderer = Renderer(root, in_chat=True, typeahead=self.typeahead)
        self._commands: list[str] = []
        """Typed during a task."""
        self.is_over = False
        self.session: Session = self._session_of(Conversation.new(root), flags, yes)

    def attempt(self, action: Callable[[], None]) -> None:
        """In a terminal the conversation outlives an error. A script is stopped by it."""
        try:
            action()
        except Leaving:
            self.is_over = True
        except (MiniCursorError, KeyboardInterrupt) as error:
            if not is_interactive():
                raise
            self.screen.say(str(error) or "Stopped.", "red")
        finally:
            self.screen.rest()

    def send(self, task: str) -> None:
        self._see_through(partial(self.session.send, task))

    def next_line(self) -> str | None:
        """What was typed during a task and is due now."""
        line = self._commands.pop(0) if self._commands else self.session.next_task()
        if line:
            self.screen.say(f"\n> {line}", "bold")
        return line

    def _typed(self, line: str, steers: bool) -> str:
        if line.lower().rstrip(".!") in ("y", "yes", "n", "no"):
            return f"{line}: no question is open, so this answers none."
        if said := switched_mode(self.session, line):
            return said
        if line.startswith("!") or parse(line):
            self._commands.append(line)
            return f"After this task: {line}"
        steers = steers and not line.startswith("/")
        try:
            (self.session.steer if steers else self.session.queue)(line)
        except MiniCursorError as error:
            self.typeahead.draft = line
            return str(error)
        return f"For the model's next step: {line}" if steers else f"After this task: {line}"

    def go_on(self, correction: str = "") -> None:
        self.screen.say(f"Resuming: {self.session.unfinished_task()}", "dim")
        self._see_through(partial(self.session.resume, correction))

    def switch_to(self, conversation: Conversation) -> None:
        if conversation != self.session.conversation:
            self.session.close()
        self.session = self._session_of(conversation, self.session.flags, self.session.yes)

    def open(self, conversation: Conversation) -> None:
        """Change to that conversation, and go on with its task if it has an unfinished one."""
        self.switch_to(conversation)
        if self.session.unfinished_task():
            self.go_on()
        elif title := conversation.title():
            self.screen.say(f"Back in: {title}", "dim")
            self._say_what_waits()

    def say_how_to_return(self) -> None:
        if self.session.conversation.run_ids():
            self.screen.say(f"To go on later: mini-cursor --resume {self.session.conversation.id}", "dim")

    def _session_of(self, conversation: Conversation, flags: dict[str, Any], yes: bool) -> Session:
        return Session(conversation, self.screen, flags=flags, yes=yes, progress=True)

    def _see_through(self, begin: Callable[[], Outcome]) -> None:
        try:
            status = see_through(self.session, self.screen, begin).status
        except MiniCursorError:
            self._say_what_waits()
            raise
        self._say_what_waits()
        if status != "cancelled":
            return
        if not is_interactive():
            raise KeyboardInterrupt
        if self._has_work_to_lose():
            self.screen.say(_AFTER_A_STOP)
        elif self.session.unfinished_task():
            self.screen.say("Type another task, or go on with this one: /resume [CORRECTION]")

    def _say_what_waits(self) -> None:
        if not is_interactive():  # A pipe has no prompt to which words could go back.
            return
        if unread := self.session.take_unread():
            self.screen.say("The task ended before the model read your words. They are back at the prompt.")
            self.typeahead.draft = "\n".join(filter(None, [*unread, self.typeahead.draft]))
        for line in paused_queue(self.session, str):
            self.screen.say(line, "yellow")

    def _has_work_to_lose(self) -> bool:
        """A stopped answer has no edits, and what follows it is most often another question."""
        return self.session.conversation.is_writing() and bool(self.session.unfinished_task())

    def is_correction(self) -> bool:
        """Asked, since a wrong guess would either give up the stopped task or go on editing under it."""
        if not is_interactive() or not self._has_work_to_lose():
            return False
        self.screen.say("Is this a correction to the stopped task, or a new task in its place?", "bold")
        while (reply := read_reply("[Correction/new] ", Badge(lambda: self.session))) is not None:
            for choice in ("correction", "new"):
                if choice.startswith(reply.strip().lower()):
                    return choice == "correction"
        raise KeyboardInterrupt

    def run_own_command(self, command: str) -> None:
        """Run as the user's shell would run it: no question, sandbox or undo, and the model sees nothing."""
        from ...project.shell.system import shell_arguments

        if not command or "\0" in command:
            raise SetupError("Put a command after the !, as in !git status.")
        try:
            code = self._run(shell_arguments(command))
        except OSError as error:
            raise SetupError(f"Cannot run the command: {error.strerror}.") from error
        if code:
            self.screen.say(f"exit code {code}", "red")

    def _run(self, arguments: list[str]) -> int:
        if not is_interactive():
            # The lines that follow in the pipe are not for the command to read.
            pipes: Any = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            done = subprocess.run(arguments, cwd=self.session.root, check=False, **pipes)
            if output := done.stdout.decode(errors="replace").removesuffix("\n"):
                self.screen.say(output, "magenta")
            return done.returncode
        # Ctrl-C is the command's to act on. Raised here, it could come between the wait and its result.
        # A handler, since a command would inherit SIG_IGN.
        previous = signal.signal(signal.SIGINT, lambda *_: None)
        try:
            return subprocess.call(arguments, cwd=self.session.root)
        finally:
            signal.signal(signal.SIGINT, previous)
