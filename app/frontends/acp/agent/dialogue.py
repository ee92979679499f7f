"""One ACP session: each prompt is a turn, which sees a task through its questions."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from acp import Client, RequestError, schema
from pydantic import ValidationError

from ....core.errors import Cancelled, SetupError
from ....schemas.events import Approval, Done, Event
from ....session import MODES, Conversation, Outcome, Session, own_commands
from ...bridge import Bridge
from ...commands import SHARED, paused_queue
from .. import FEEDBACK, STATUS
from ..markdown import block, span
from .questions import call_of, options_of
from .updates import Markdown, Update, Updates

_COMMANDS = {
    "undo": "Take back the last task's changes, or those to one file",
    "redo": "Apply them again",
    "resume": "Go on with a stopped task; words after it correct the task",
    "commit": "Commit this conversation's changes",
    "rewind": "List the turns, or go back to before one",
    "compact": "Have the model sum up, to free its window; words after it say what to keep",
    "fork": "Make a copy of this conversation, to open beside it",
    "review": "Look for bugs in your changes; a commit or branch after it is compared with",
    "run": "Run a command, and show the model its output",
    "ps": "List the background processes, or read one",
    "stop": "Stop a background process",
    "steer": "While a task runs: words for the model's next step",
    "queue": "List the waiting tasks or add one; go or clear after it starts or drops them",
    "permissions": "Show the mode, or switch to plan, ask or auto",
    "think": "Show whether the model thinks, or switch it on or off",
}
_DURING_A_TASK = ("steer", "queue", "ps", "stop", "permissions")


class Dialogue:
    def __init__(self, editor: Client, conversation: Conversation, flags: dict[str, Any], yes: bool) -> None:
        self._editor, self._bridge = editor, Bridge()
        self.session = Session(conversation, self._listen, flags=flags, yes=yes, progress=True)
        self._updates = Updates(conversation.root)
        self._stopping = asyncio.Event()
        self._awaiting_feedback: Approval | None = None
        self._shown_mode = ""
        self._turn: asyncio.Task[Outcome | None] | None = None

    def require_idle(self) -> None:
        if self._turn and not self._turn.done():
            raise SetupError("This conversation is busy with a task. Wait for it, or cancel it.")

    async def prompt(self, text: str) -> schema.PromptResponse:
        name, argument = _command_in(text)
        if name in _DURING_A_TASK and self._turn and not self._turn.done():
            await self._tell(await asyncio.to_thread(self._perform, name, argument))
            await self._announce_mode()
            return schema.PromptResponse(stop_reason="end_turn")
        self.require_idle()
        self._stopping.clear()
        self._turn = asyncio.create_task(self._take_turn(text))
        try:
            # The turn outlives its request, so that a run is never left going with nobody to stop it.
            outcome = await asyncio.shield(self._turn)
        except asyncio.CancelledError:
            self.cancel()
            raise
        return schema.PromptResponse(
            stop_reason="cancelled" if self._stopping.is_set() else "end_turn",
            field_meta={STATUS: outcome.status} if isinstance(outcome, Done) else None,
        )

    def cancel(self) -> None:
        self._stopping.set()
        self.session.cancel()

    async def stop(self, seconds: float) -> None:
        """Gives the run time to end its command and to take back a candidate."""
        self.cancel()
        if self._turn:
            await asyncio.wait([self._turn], timeout=seconds)
        self.session.close()

    async def replay(self) -> None:
        await self._send(self._updates.replay(self.session.conversation))
        if self.session.unfinished_task():
            await self._tell("The last task is unfinished. `/resume` resumes it.")
        for line in paused_queue(self.session, span):
            await self._tell(line)

    def modes(self) -> schema.SessionModeState:
        """For the editor's own control."""
        self._shown_mode = self.session.mode
        known = [
            schema.SessionMode(id=name, name=name.title(), description=does) for name, does in MODES.items()
        ]
        return schema.SessionModeState(current_mode_id=self._shown_mode, available_modes=known)

    async def switch_mode(self, mode: str) -> None:
        self.session.switch_mode(mode)
        await self._announce_mode()

    async def _announce_mode(self) -> None:
        if (mode := self.session.mode) != self._shown_mode:
            self._shown_mode = mode
            await self._send([schema.CurrentModeUpdate(current_mode_id=mode)])

    async def offer_commands(self) -> None:
        known = _COMMANDS | own_commands(self.session.root)
        commands = [schema.AvailableCommand(name=name, description=does) for name, does in known.items()]
        await self._send([schema.AvailableCommandsUpdate(available_commands=commands)])

    async def _take_turn(self, text: str) -> Outcome | None:
        self._updates.new_turn()
        outcome = await self._see_through(self._action(text))
        goes_on = isinstance(outcome, Done) or text.lower().split() == ["/queue", "go"]
        while goes_on and not self._stopping.is_set() and (task := self.session.next_task()):
            await self._tell(f"Next: {task}")
            outcome = await self._see_through(partial(self.session.send, task))
            goes_on = isinstance(outcome, Done)
        for words in self.session.take_unread():
            await self._tell(f"The task ended before the model read this: {words}")
        for line in paused_queue(self.session, span) if isinstance(outcome, Done) else ():
            await self._tell(line)
        await self._announce_mode()
        if not isinstance(outcome, Approval):
            self.session.read_ahead()
        return outcome

    async def _see_through(self, action: Callable[[], object]) -> Outcome | None:
        outcome = await self._run(action)
        while isinstance(outcome, Approval):
            if outcome.kind == "clarify":
                self._awaiting_feedback = outcome
                await self._tell(f"{outcome.summary}\n\nYour next message answers this question.")
                break
            reply = await self._ask(outcome)
            await self._send(self._updates.answered(reply or "no"))
            if reply == FEEDBACK:
                self._awaiting_feedback = outcome
                await self._tell("What should change? Your next message says so, or asks about the plan.")
                break
            outcome = await self._run(
                partial(self.session.answer, outcome, reply) if reply else self.session.leave
            )
        return outcome

    def _action(self, text: str) -> Callable[[], object]:
        name, argument = _command_in(text)
        if name in (*SHARED, "fork"):
            return partial(self._report, name, argument)
        question, self._awaiting_feedback = self._awaiting_feedback, None
        if name == "resume":
            return partial(self.session.resume, argument)
        text = argument if name == "steer" else text
        if question and text and self.session.open_question():
            return partial(self.session.answer, question, text)
        return partial(self.session.send, text)

    def _report(self, name: str, argument: str) -> None:
        with suppress(Cancelled):
            self._listen(Markdown(content=self._perform(name, argument)))

    def _perform(self, name: str, argument: str) -> str:
        if name == "steer":
            self.session.steer(argument)
            return "The model will read that at its next step."
        if name == "fork":
            return f"The copy is {span(self.session.fork().id)}. Open it from the list of conversations."
        return "\n\n".join(SHARED[name](self.session, argument, _as_text))

    async def _run(self, action: Callable[[], object]) -> Outcome | None:
        outcome = None
        async for event in self._bridge.events(action):
            outcome = event if isinstance(event, Approval | Done) else outcome
            await self._send(self._updates.of(event))
        return outcome

    def _listen(self, event: Event) -> None:
        if self._stopping.is_set():  # A session forgets a cancel that came before its run began.
            self.session.cancel()
        self._bridge(event)

    async def _ask(self, question: Approval) -> str | None:
        """None if the turn was cancelled, whether or not the editor answers."""
        if not self._stopping.is_set():
            asking, stopping = (
                asyncio.create_task(self._choice(question)),
                asyncio.create_task(self._stopping.wait()),
            )
            await asyncio.wait([asking, stopping], return_when=asyncio.FIRST_COMPLETED)
            asking.cancel()
            stopping.cancel()
            if not self._stopping.is_set() and (reply := asking.result()):
                return reply
        self._stopping.set()
        return None

    async def _choice(self, question: Approval) -> str | None:
        options, call = options_of(question), call_of(question, self.session.root)
        try:
            response = await self._editor.request_permission(
                session_id=self.session.conversation.id,
                tool_call=schema.ToolCallUpdate(**dict(call)),
                options=options,
            )
        except (RequestError, ValidationError):
            return "no"
        except ConnectionError:
            return None
        if not isinstance(response.outcome, schema.AllowedOutcome):
            return None
        chosen = response.outcome.option_id
        return chosen if chosen in (option.option_id for option in options) else "no"

    async def _tell(self, text: str) -> None:
        await self._send(self._updates.of(Markdown(content=text)))

    async def _send(self, updates: Iterable[Update]) -> None:
        for update in updates:
            with suppress(ConnectionError):  # The editor has gone, and the run is being stopped.
                await self._editor.session_update(session_id=self.session.conversation.id, update=update)


def _command_in(text: str) -> tuple[str, str]:
    """The name is empty for a text that is no command."""
    word, _, rest = text.partition(" ")
    if word == "/mode":
        return "permissions", rest.strip()
    return (word[1:], rest.strip()) if word.startswith("/") else ("", text)


def _as_text(text: str) -> str:
    return block(text) if "\n" in text else span(text)
