"""A conversation with another agent."""

import time
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from acp import PROTOCOL_VERSION, RequestError, schema
from acp.utils import ensure_dict
from pydantic import BaseModel, ValidationError

from .... import __version__
from ....core.errors import MiniCursorError, SetupError
from ....schemas.approval import Answer
from ....schemas.events import Approval, Done, Notice
from .. import NAME, YES
from ..lines import Json
from .cursor import Cursor
from .login import logged_in
from .peer import PRINTED, Incoming, Peer, Refused
from .permissions import chosen, question_for
from .person import Person
from .story import Story

_START_SECONDS = 120
Shape = TypeVar("Shape", bound=BaseModel)
_CANCELLED = {"outcome": "cancelled"}


class Remote:
    def __init__(self, peer: Peer, root: Path, person: Person, *, yes: bool, debug: bool) -> None:
        self._peer, self._root, self._person = peer, root, person
        self._yes, self._shows_printed = yes, debug
        self._story, self._cursor = Story(root), Cursor(self)
        self._session, self._note = "", ""
        self.was_stopped = False
        self.name = "the agent"
        self.modes: list[str] = []
        self.commands: dict[str, str] = {}
        self.show, self.choose = person.show, person.choose

    def open(self) -> None:
        us = schema.Implementation(name=NAME, version=__version__)
        hello = schema.InitializeRequest(protocol_version=PROTOCOL_VERSION, client_info=us)
        agent = self._wait(self._peer.request("initialize", hello), schema.InitializeResponse, _START_SECONDS)
        if agent.protocol_version != PROTOCOL_VERSION:
            raise SetupError(f"The agent speaks ACP {agent.protocol_version}, not {PROTOCOL_VERSION}.")
        request = schema.NewSessionRequest(cwd=str(self._root), mcp_servers=[])
        if info := agent.agent_info:
            self.name = info.title or info.name
            if info.name == NAME and self._yes:  # Our own agent knows what `--yes` must not answer.
                request.field_meta, self._yes = {YES: True}, False
        session = logged_in(
            agent,
            self._person,
            self._authenticate,
            lambda: self._wait(self._peer.request("session/new", request), schema.NewSessionResponse),
        )
        self._session = session.session_id
        self.modes = [mode.id for mode in session.modes.available_modes] if session.modes else []

    def send(self, text: str) -> Done:
        """What the user types at a question cannot go with the answer, so it is the next prompt."""
        self._story, self.was_stopped = Story(self._root), False
        while True:
            self._note = ""
            request = schema.PromptRequest(
                session_id=self._session, prompt=[schema.TextContentBlock(text=text)]
            )
            response = self._turn(request)
            if not (text := self._note) or response.stop_reason != "end_turn":
                self.show(done := self._story.done(response))
                return done

    def set_mode(self, mode: str) -> None:
        request = schema.SetSessionModeRequest(session_id=self._session, mode_id=mode)
        self._wait(self._peer.request("session/set_mode", request), schema.SetSessionModeResponse)

    def catch_up(self) -> None:
        """Handles what the agent sent between turns."""
        for incoming in self._peer.arrived():
            self._take(incoming)

    def approve(self, question: Approval) -> Answer:
        if not self._yes:
            return self._person.approve(question)
        self.show(question)
        self.show(Notice(content="Allowed by --yes."))
        return Answer(approved=True, by_person=False)

    def _turn(self, request: schema.PromptRequest) -> schema.PromptResponse:
        response = self._peer.request("session/prompt", request)
        try:
            return self._wait(response, schema.PromptResponse)
        except KeyboardInterrupt as stop:
            self._stop()
            self.show(Notice(content="Stopping. Ctrl-C again ends the agent."))
            with suppress(Refused):  # Some agents answer a cancelled prompt with an error.
                self._wait(response, schema.PromptResponse)
            if type(stop) is not KeyboardInterrupt:  # The user typed `quit`.
                raise
            return schema.PromptResponse(stop_reason="cancelled")

    def _stop(self) -> None:
        if not self.was_stopped:
            self.was_stopped = True
            self._peer.notify("session/cancel", schema.CancelNotification(session_id=self._session))

    def _authenticate(self, way: str) -> None:
        shown, self._shows_printed = self._shows_printed, True  # The agent may print an address to open.
        request = schema.AuthenticateRequest(method_id=way)
        self._wait(self._peer.request("authenticate", request), schema.AuthenticateResponse)
        self._shows_printed = shown

    def _wait(self, response: Future[Any], shape: type[Shape], seconds: float | None = None) -> Shape:
        began = time.monotonic()
        for incoming in self._peer.until(response):
            if seconds and time.monotonic() - began > seconds:
                raise SetupError(f"The command did not answer in {seconds} s. Does it serve ACP on stdio?")
            if incoming:
                self._take(incoming)
            else:
                for event in self._story.waiting():
                    self.show(event)
        try:
            return shape.model_validate(ensure_dict(response.result()))
        except RequestError as error:
            raise Refused.of(error) from error
        except ValidationError as error:
            raise Refused("The agent's answer is not ACP.") from error
        except ConnectionError as error:
            raise (MiniCursorError if self._session else SetupError)(self._peer.last_words()) from error

    def _take(self, incoming: Incoming) -> None:
        try:
            incoming.reply.set_result({"outcome": self._outcome(incoming.method, incoming.params)})
        except (RequestError, ValidationError) as error:
            incoming.reply.set_exception(error)
        except KeyboardInterrupt:
            self._stop()
            if not incoming.reply.done():
                incoming.reply.set_result({"outcome": _CANCELLED})
            raise

    def _outcome(self, method: str, params: Any) -> Json | None:
        handlers = self._cursor.methods | {"session/request_permission": self._permit}
        if handle := handlers.get(method):
            return _CANCELLED if self.was_stopped else handle(ensure_dict(params), self._story)
        if method == "session/update":
            self._update(schema.SessionNotification.model_validate(params))
        elif method != PRINTED:
            raise RequestError.method_not_found(method)
        elif self._shows_printed:
            self.show(Notice(content=params))
        return None

    def _update(self, message: schema.SessionNotification) -> None:
        if isinstance(message.update, schema.AvailableCommandsUpdate):
            self.commands = {each.name: each.description for each in message.update.available_commands}
        for event in self._story.of(message.update):
            self.show(event)

    def _permit(self, params: Any, story: Story) -> Json:
        request = schema.RequestPermissionRequest.model_validate(params)
        call = story.call(request.tool_call)
        answer = self.approve(question_for(call, request.options))
        option = chosen(answer, request.options)
        story.decided(call, allowed=bool(option and option.kind.startswith("allow")))
        self._note = "\n".join(filter(None, [self._note, answer.note]))
        if not option and answer.approved:
            self.show(Notice(content="Not allowed: the agent offers no way to allow it just once."))
        return {"outcome": "selected", "optionId": option.option_id} if option else _CANCELLED
