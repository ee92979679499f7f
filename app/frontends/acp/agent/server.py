"""`mini-cursor acp`: the requests that an editor may make."""

import asyncio
import logging
import os
import signal
import sys
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any, cast

import acp
from acp import RequestError, schema
from acp.connection import StreamEvent

from .... import __version__
from ....core.errors import SetupError
from ....core.exits import describe_error
from ....core.paths import workspace_root
from ....session import Conversation
from .. import NAME, YES
from ..lines import Lines
from .dialogue import Dialogue
from .requests import server_flags, task_of

_STOP_SECONDS = 3
_INVALID, _INTERNAL, _NOT_FOUND = -32602, -32603, -32002


def serve(root: Path | None, flags: dict[str, Any], *, yes: bool) -> None:
    async def on_stdio(incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        lines = Lines(incoming, outgoing)
        signal.signal(signal.SIGTERM, lambda *_: lines.end())
        await Agent(root, flags, yes=yes).run(lines)

    with suppress(BrokenPipeError), _private_stdout() as outgoing:
        asyncio.run(on_stdio(_private_stdin(), outgoing))


def _private_stdout() -> IO[bytes]:
    """From now on, whatever we, a C library or a child process print goes to stderr."""
    outgoing = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return outgoing


def _private_stdin() -> IO[bytes]:
    """A child process that inherited stdin would eat the editor's messages."""
    incoming = os.fdopen(os.dup(0), "rb")
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return incoming


class Agent:
    def __init__(self, root: Path | None, flags: dict[str, Any], *, yes: bool) -> None:
        """A `root` outranks the folder that the editor names."""
        self._root, self._flags, self._yes = root, flags, yes
        self._dialogues: dict[str, Dialogue] = {}

    async def run(self, lines: Lines) -> None:
        try:
            with suppress(ConnectionError):
                await acp.run_agent(cast("acp.Agent", self), lines, observers=[self._after_message])
        finally:
            await asyncio.gather(*(dialogue.stop(_STOP_SECONDS) for dialogue in self._dialogues.values()))

    def on_connect(self, editor: acp.Client) -> None:
        self._editor = editor

    async def initialize(self, **_: Any) -> schema.InitializeResponse:
        return schema.InitializeResponse(
            protocol_version=acp.PROTOCOL_VERSION,
            agent_info=schema.Implementation(name=NAME, title="Mini Cursor", version=__version__),
            agent_capabilities=schema.AgentCapabilities(
                load_session=True,
                prompt_capabilities=schema.PromptCapabilities(image=True, embedded_context=True),
                mcp_capabilities=schema.McpCapabilities(http=True, sse=True),
                session_capabilities=schema.SessionCapabilities(list=schema.SessionListCapabilities()),
            ),
            auth_methods=[],
        )

    async def new_session(self, cwd: str, mcp_servers: list[Any], **more: Any) -> schema.NewSessionResponse:
        with _explained():
            conversation = Conversation.new(self._folder(cwd))
            dialogue = self._open(conversation, mcp_servers, yes=more.get(YES) is True)
            return schema.NewSessionResponse(session_id=conversation.id, modes=dialogue.modes())

    async def load_session(
        self, cwd: str, session_id: str, mcp_servers: list[Any], **_: Any
    ) -> schema.LoadSessionResponse:
        with _explained():
            conversation = self._conversation(session_id)
            if conversation.root != self._folder(cwd):
                raise SetupError(f"That conversation belongs to {conversation.root}. Open that folder.")
            dialogue = self._open(conversation, mcp_servers)
            await dialogue.replay()
            await dialogue.offer_commands()
            return schema.LoadSessionResponse(modes=dialogue.modes())

    async def set_session_mode(self, session_id: str, mode_id: str, **_: Any) -> None:
        with _explained():
            await self._dialogue(session_id).switch_mode(mode_id)

    async def list_sessions(self, cwd: str | None = None, **_: Any) -> schema.ListSessionsResponse:
        with _explained():
            found = Conversation.all(self._folder(cwd or str(Path.cwd())))
            return schema.ListSessionsResponse(sessions=[_listed(each, cwd) for each in found])

    async def prompt(self, session_id: str, prompt: list[Any], **_: Any) -> schema.PromptResponse:
        dialogue = self._dialogue(session_id)
        with _explained():
            return await dialogue.prompt(task_of(prompt, dialogue.session.root))

    async def cancel(self, session_id: str, **_: Any) -> None:
        if dialogue := self._dialogues.get(session_id):
            dialogue.cancel()

    def _dialogue(self, name: str) -> Dialogue:
        if name not in self._dialogues:
            raise RequestError(_NOT_FOUND, f"The conversation {name} is not open. Start or load one.")
        return self._dialogues[name]

    def _folder(self, cwd: str) -> Path:
        if not self._root and not Path(cwd).is_absolute():
            raise SetupError(f"cwd must be an absolute path, and is {cwd!r}.")
        return self._root or workspace_root(cwd)

    def _conversation(self, name: str) -> Conversation:
        if dialogue := self._dialogues.get(name):
            dialogue.require_idle()
            return dialogue.session.conversation
        try:
            return Conversation.find(name)
        except SetupError as error:
            raise RequestError(_NOT_FOUND, str(error).partition(" --continue")[0]) from error

    def _open(self, conversation: Conversation, servers: list[Any], *, yes: bool = False) -> Dialogue:
        flags, yes = self._flags | server_flags(servers), self._yes or yes
        if earlier := self._dialogues.get(conversation.id):
            flags["mode"], yes = earlier.session.flags["mode"], earlier.session.yes
        dialogue = Dialogue(self._editor, conversation, flags, yes)
        self._dialogues[conversation.id] = dialogue
        dialogue.session.read_ahead()
        return dialogue

    def _after_message(self, event: StreamEvent) -> Awaitable[None] | None:
        """An editor drops updates for a session until it has been told the session's id."""
        match event.message:
            case {"result": {"sessionId": str(name)}} if name in self._dialogues:
                return self._dialogues[name].offer_commands()
        return None


def _listed(conversation: Conversation, cwd: str | None) -> schema.SessionInfo:
    return schema.SessionInfo(
        session_id=conversation.id,
        cwd=cwd or str(conversation.root),
        title=conversation.title(),
        updated_at=datetime.fromtimestamp(conversation.log.stat().st_mtime, UTC).isoformat(),
    )


@contextmanager
def _explained() -> Iterator[None]:
    """Editors show an error's message, where the SDK would put only "Internal error"."""
    try:
        yield
    except RequestError:
        raise
    except Exception as error:
        logging.getLogger("mini_cursor").debug("The request failed", exc_info=error)
        code = _INVALID if isinstance(error, SetupError) else _INTERNAL
        raise RequestError(code, describe_error(error)) from error
