"""The conversation in a terminal, or from piped lines.

The first prompt appears before the agent is loaded, so this module imports little.
"""

import threading
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...core.errors import MiniCursorError, ServerLoading, SetupError
from .badge import Badge
from .prompt import TaskPrompt
from .screen import is_interactive, plain, read_line
from .slash import COMMANDS

if TYPE_CHECKING:
    from ...session import Conversation
    from .talk import Talk

_DESCRIPTIONS = {name: command.description for name, command in COMMANDS.items()}


def chat(root: Path, flags: dict[str, Any], earlier: "Conversation | None", *, yes: bool) -> int:
    check, first = _ModelCheck(root, flags), None
    descriptions = dict(_DESCRIPTIONS)
    get_talk = _LazyTalk(root, flags, yes=yes)
    badge = Badge(lambda: get_talk().session)
    prompt = TaskPrompt(root, descriptions, badge) if is_interactive() else None
    if earlier or not is_interactive():
        check.run()
        check.report()
    print(f"Mini Cursor in {plain(str(root))}\nAsk, or say what to change. / lists commands, @ names a file.")
    if prompt and not earlier:
        if (first := prompt.read(partial(_get_ready, check, descriptions))) is None:
            return 0
        if not first:  # Otherwise what was typed comes first, and a task reports the problem itself.
            check.report()

    from .actions import handle

    talk = get_talk()
    talk.attempt(partial(talk.open, earlier) if earlier else partial(handle, talk, first or ""))
    while not talk.is_over:
        if (line := talk.next_line()) is None:
            begun, talk.typeahead.draft = talk.typeahead.draft, ""
            if prompt:
                talk.session.read_ahead()
            line = prompt.read(begun=begun) if prompt else read_line("> ")
        if line is None:
            break
        talk.attempt(partial(handle, talk, line))
    talk.session.close()
    talk.say_how_to_return()
    return 0


def _get_ready(check: "_ModelCheck", descriptions: dict[str, str]) -> bool:
    """Loads the agent and checks the model while the user types. True if something is wrong."""
    from ...session import Conversation, Session, own_commands

    descriptions |= own_commands(check.root)
    if check.run():
        return True
    Session(Conversation.new(check.root), lambda event: None, flags=check.flags).read_ahead()
    return False


class _LazyTalk:
    """The one `Talk`, made by the thread that first needs it: the first prompt's, or the one beside it."""

    def __init__(self, root: Path, flags: dict[str, Any], *, yes: bool) -> None:
        self._root, self._flags, self._yes = root, flags, yes
        self._lock = threading.Lock()
        self._talk: Talk | None = None

    def __call__(self) -> "Talk":
        with self._lock:
            from .talk import Talk

            self._talk = self._talk or Talk(self._root, self._flags, yes=self._yes)
            return self._talk


@dataclass
class _ModelCheck:
    """With no model answering, a person is offered `setup`."""

    root: Path
    flags: dict[str, Any]
    _problem: MiniCursorError | None = None
    _setup_helps: bool = False

    def run(self) -> bool:
        """True if something is wrong. It prints nothing, so it can run while the user types."""
        from ...core.config import repository_settings
        from ...core.llm import model_profile
        from ...core.scope import Scope, entered
        from ...setup import ensure_server

        try:
            with entered(Scope(self.root, self.flags)) as scope:
                settings, repository = scope.settings, repository_settings(self.root)
                # Otherwise the first task reports it, or asks about the server that the .env names.
                if is_interactive() and not (repository.guarded and repository.trusted is None):
                    self._setup_helps = True
                    ensure_server(settings)
                    model_profile(settings)
        except MiniCursorError as error:
            self._problem = error
        return self._problem is not None

    def report(self) -> None:
        if self._problem is None:
            return
        if not (self._setup_helps and isinstance(self._problem, SetupError)):
            raise self._problem
        from .render import Renderer
        from .setup import setup

        Renderer().say(str(self._problem), "yellow")
        if isinstance(self._problem, ServerLoading):
            return
        reply = read_line("Set up a model now? [Y/n] ")
        if reply is None or reply.strip().lower() not in ("", "y", "yes"):
            raise SetupError("Mini Cursor needs a model. Run `mini-cursor setup` when you are ready.")
        setup(self.root, self.flags)
