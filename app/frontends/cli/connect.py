"""`connect`: our terminal in front of another agent."""

import shutil
from contextlib import closing

from ...core.errors import SetupError
from ...schemas.approval import Answer
from ...schemas.events import Approval, Event
from ..acp.client import cursor
from ..acp.client.peer import Peer, Refused
from ..acp.client.remote import Remote
from . import slash
from .program import Common
from .prompt import TaskPrompt, read_reply
from .render import Renderer
from .screen import is_interactive, read_line
from .tasks import Leaving, read_answer

_COMMANDS = {"help": "list these commands", "quit": "leave; also exit, q or Ctrl-D"}


class _Terminal:
    def __init__(self, screen: Renderer, *, yes: bool) -> None:
        self._screen, self._yes = screen, yes

    def show(self, event: Event) -> None:
        self._screen(event)

    def approve(self, question: Approval) -> Answer:
        self._screen(question)
        reply = read_answer(question)
        self._screen.wait()
        return Answer.parse(reply, question)

    def choose(self, prompt: str) -> str | None:
        """A script that passes `--yes` pipes in tasks, and none of them is an answer."""
        reply = None if self._yes and not is_interactive() else read_reply(prompt)
        self._screen.wait()
        return reply


def connect(common: Common, command: list[str], *, yes: bool) -> None:
    if common.flags:
        raise SetupError(
            "--model and --test-command are not passed on. Put the agent's own flags after `--`."
        )
    if not command and not shutil.which(cursor.COMMAND[0]):
        raise SetupError(
            "Cursor's `agent` command is not on PATH. Install Cursor's CLI, or name another agent: "
            "mini-cursor connect -- COMMAND"
        )
    root, screen = common.root, Renderer(common.root)
    # The paths in a command were typed for this folder. Cursor finds a project's settings where it starts.
    with closing(Peer(command or cursor.COMMAND, None if command else root)) as peer:
        remote = Remote(peer, root, _Terminal(screen, yes=yes), yes=yes, debug=common.debug)
        try:
            _open(remote, screen)
            screen.say(f"Connected to {remote.name} in {root}. Type a task, or `help`.", "dim")
            commands = dict(_COMMANDS)
            prompt = TaskPrompt(root, commands) if is_interactive() else None
            while True:
                remote.catch_up()
                commands |= _offered(remote)
                screen.rest()
                line = prompt.read() if prompt else read_line("> ")
                if line is None or slash.parse(line) == ("quit", ""):
                    return
                _handle(remote, screen, line.strip())
        except Leaving:
            return
        finally:
            screen.rest()


def _open(remote: Remote, screen: Renderer) -> None:
    screen.wait()
    try:
        remote.open()
    except Refused as error:
        raise SetupError(f"No conversation could be started. {error}") from error
    screen.rest()


def _offered(remote: Remote) -> dict[str, str]:
    modes = {f"mode {mode}": f"change to the agent's {mode} mode" for mode in remote.modes}
    return remote.commands | modes | _COMMANDS


def _handle(remote: Remote, screen: Renderer, line: str) -> None:
    """In a terminal the conversation outlives an error or Ctrl-C. A script is stopped by them."""
    remote.catch_up()
    word, _, mode = line.partition(" ")
    try:
        if line.lower() in ("help", "/help"):
            screen.say("\n".join(f"  /{name:<16} {does}" for name, does in _offered(remote).items()))
        elif word == "/mode" and mode in remote.modes:
            remote.set_mode(mode)
            screen.say(f"The mode is {mode}.", "dim")
        elif word == "/mode" and remote.modes:
            screen.say(f"The modes are {', '.join(remote.modes)}.", "red")
        elif line:
            screen.wait()
            remote.send(line)
            if remote.was_stopped and not is_interactive():
                raise KeyboardInterrupt
    except Refused as error:
        if not is_interactive():
            raise
        screen.say(str(error), "red")
