"""Another agent's process. The protocol runs in a thread, and leaves the main one to the terminal."""

import asyncio
import queue
import shutil
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Coroutine, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self, TypeVar

from acp import RequestError
from acp.connection import Connection
from acp.utils import serialize_params
from pydantic import BaseModel

from ....core.errors import MiniCursorError, SetupError
from ..lines import Lines

Result = TypeVar("Result")
PRINTED = ""
"""Stands for the method of a line that the agent printed outside the protocol."""
_QUIET_SECONDS = 0.2


class Refused(MiniCursorError):
    """The agent did not do what a request asked, and can be asked again."""

    needs_login = False

    @classmethod
    def of(cls, error: RequestError) -> Self:
        data = error.data.values() if isinstance(error.data, dict) else [error.data]
        details = dict.fromkeys([str(error), *(each for each in data if isinstance(each, str))])
        refused = cls(f"The agent says: {': '.join(details).rstrip('.')}.")
        refused.needs_login = error.code == RequestError.auth_required().code
        return refused


@dataclass(frozen=True)
class Incoming:
    method: str
    params: Any
    reply: Future[Any]
    """Nobody waits for it if this is a notification."""


class Peer:
    def __init__(self, command: Sequence[str], folder: Path | None) -> None:
        self._process = _start(command, folder)
        self._inbox: queue.SimpleQueue[Incoming | None] = queue.SimpleQueue()
        self._printed: deque[str] = deque(maxlen=10)
        self._errors = threading.Thread(target=self._drain, args=(self._process.stderr,), daemon=True)
        self._errors.start()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._run_loop, daemon=True).start()
        self._submit(self._connect()).result()

    def request(self, method: str, params: BaseModel) -> Future[Any]:
        return self._submit(self._connection.send_request(method, serialize_params(params)))

    def notify(self, method: str, params: BaseModel) -> None:
        self._submit(self._connection.send_notification(method, serialize_params(params)))

    def until(self, response: Future[Any]) -> Iterator[Incoming | None]:
        """All that the agent sends before it responds, in order. None marks a quiet moment."""
        response.add_done_callback(lambda _: self._inbox.put(None))
        while not response.done():
            try:
                yield self._inbox.get(timeout=_QUIET_SECONDS)
            except queue.Empty:
                if self._process.poll() is not None:  # A child of its own may keep the pipe open.
                    self._lines.end()
                yield None
        yield from self.arrived()

    def arrived(self) -> Iterator[Incoming]:
        for _ in range(self._inbox.qsize()):
            if incoming := self._inbox.get():
                yield incoming

    def last_words(self) -> str:
        """For an error's message, once the connection is lost."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self._errors.join(_QUIET_SECONDS)
        code = self._process.returncode
        how = "closed the connection" if code is None else f"ended with exit code {code}"
        return "\n".join([f"The agent {how}." + " It printed:" * bool(self._printed), *list(self._printed)])

    def close(self) -> None:
        """An agent may need a moment to put files back. One that does not leave is ended."""
        from ....project.shell import ending, system

        members = system.tree(self._process.pid)
        try:
            assert self._process.stdin
            with suppress(OSError):
                self._process.stdin.close()
            for seconds in (1, 4):
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(seconds)
                self._process.terminate()
        finally:
            if self._process.poll() is None:
                ending.end_group(self._process.pid, members)
                self._process.wait()
            self._submit(self._connection.close()).add_done_callback(
                lambda _: self._loop.call_soon_threadsafe(self._loop.stop)
            )

    def _run_loop(self) -> None:
        self._loop.run_forever()
        self._loop.close()

    def _submit(self, work: Coroutine[Any, Any, Result]) -> Future[Result]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def _connect(self) -> None:
        assert self._process.stdout and self._process.stdin
        self._lines = Lines(self._process.stdout, self._process.stdin, self._print)
        # The SDK's client class would answer Cursor's own methods with "not found".
        self._connection = Connection(self._receive, self._lines)

    async def _receive(self, method: str, params: Any, is_notification: bool) -> Any:
        incoming = Incoming(method, params, Future())
        incoming.reply.set_running_or_notify_cancel()
        self._inbox.put(incoming)
        return None if is_notification else await asyncio.wrap_future(incoming.reply)

    def _drain(self, errors: IO[bytes]) -> None:
        with suppress(OSError), errors:
            while line := errors.readline(2000):
                self._print(line)

    def _print(self, line: bytes) -> None:
        if text := line[:2000].decode(errors="replace").rstrip():
            self._printed.append(text)
            self._inbox.put(Incoming(PRINTED, text, Future()))


def _start(command: Sequence[str], folder: Path | None) -> subprocess.Popen[bytes]:
    """In a group of its own, so that Ctrl-C stops its task and not the agent."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP
    try:
        return subprocess.Popen(
            [shutil.which(command[0]) or command[0], *command[1:]],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
            creationflags=flags,
        )
    except OSError as error:
        raise SetupError(
            f"Cannot start {command[0]}: {error.strerror}. Give an ACP agent's command after `--`, unquoted."
        ) from error
