"""One MCP server, held open by a thread of its own, behind calls that block and can be cancelled."""

import asyncio
import logging
import re
import tempfile
import threading
import time
from collections.abc import AsyncIterator, Coroutine, Sequence
from concurrent.futures import Future, wait
from contextlib import asynccontextmanager, suppress
from typing import IO, Any, TextIO, TypeVar, cast

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp.types import CallToolResult, Implementation, Tool

from ... import __version__
from ...core.errors import ToolError
from ...core.models.http import is_loopback
from ...core.scope import check_cancelled
from ..added_tool import OutcomeUnknown
from .entries import Entry

_MAX_PAGES = 100
_POLL_SECONDS = 0.05
_Result = TypeVar("_Result")


class Connection:
    def __init__(self, entry: Entry, tools: Sequence[Tool] = ()) -> None:
        """`tools` stand until the server lists its own."""
        self.entry = entry
        self.tools = list(tools)
        self.instructions: str | None = None
        self.problem = ""
        """Why it is of no more use."""
        self.began = time.monotonic()
        self._client: Client | None = None
        self._refusal = ""
        self._awaited: set[Future[Any]] = set()
        self._settled: Future[None] = Future()
        self._loop = asyncio.new_event_loop()
        self._stop = asyncio.Event()
        self._thread = threading.Thread(target=self._serve, name="mcp-server", daemon=True)
        self._thread.start()

    @property
    def is_ready(self) -> bool:
        return self._client is not None and not self.problem

    def wait_until_started(self, seconds: float) -> None:
        """One that is late goes on starting, since it may be downloading itself."""
        _finishes(self._settled, self.began + seconds - time.monotonic())

    def refresh(self, seconds: float) -> None:
        """List the tools again. A server that cannot is hung or dead, so its connection is closed."""
        # A server that does one thing at a time may be busy for another conversation.
        if self._client is None or self.problem or self._awaited:
            return
        try:
            self.tools = self._wait_for(_list_tools(self._client), seconds)
        except TimeoutError:
            self.close(f"it gave no answer in {seconds:g} s")
        except ToolError as error:
            self.close(str(error).rstrip("."))

    def call(self, name: str, arguments: dict[str, Any], seconds: float) -> CallToolResult:
        if self._client is None or self.problem:
            raise ToolError(f"Its server is not running: {self.problem or 'it is still starting'}.")
        try:
            return self._wait_for(self._client.call_tool(name, arguments), seconds)
        except TimeoutError:
            raise OutcomeUnknown(f"It gave no answer in {seconds:g} s, so the call was cancelled.") from None

    def close(self, problem: str = "it was stopped") -> None:
        self.problem = self.problem or problem
        with suppress(RuntimeError):  # Its loop has ended already.
            self._loop.call_soon_threadsafe(self._stop.set)

    def join(self) -> None:
        self._thread.join(10)

    def _wait_for(self, request: Coroutine[Any, Any, _Result], seconds: float) -> _Result:
        """After a timeout or Stop the request is cancelled, which the SDK passes on to the server."""
        try:
            future = asyncio.run_coroutine_threadsafe(request, self._loop)
        except RuntimeError:
            request.close()
            raise ToolError(f"Its server is gone: {self.problem}.") from None
        self._awaited.add(future)
        try:
            if _finishes(future, seconds):
                return future.result()
        except Exception as error:
            if isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError):
                raise ToolError(self.entry.hide(str(error))) from None
            self.close(self._reason(error))
            raise OutcomeUnknown(f"Its server was lost: {self.problem}.") from None
        finally:
            self._awaited.discard(future)
            with suppress(RuntimeError):
                future.cancel()
        raise TimeoutError

    def _serve(self) -> None:
        with tempfile.TemporaryFile() as self._log:
            try:
                with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                    runner.run(self._hold())
            except Exception as error:
                self.problem = self.problem or self._reason(error)
            finally:
                self.problem = self.problem or "it closed the connection"
                if not self._settled.done():
                    self._settled.set_result(None)

    async def _hold(self) -> None:
        # It logs lines that it cannot read, which may hold a key.
        logging.getLogger("mcp.client").setLevel(logging.CRITICAL)
        async with anyio.create_task_group() as group:
            group.start_soon(self._connect)
            await self._stop.wait()
            group.cancel_scope.cancel()

    async def _connect(self) -> None:
        identity = Implementation(name="mini-cursor", version=__version__)
        transport = self._transport()
        async with Client(transport, client_info=identity, cache=None, validate_tool_results=False) as client:
            self.instructions = client.instructions
            self.tools, self._client = await _list_tools(client), client
            self._refusal = ""
            self._settled.set_result(None)
            await anyio.sleep_forever()

    @asynccontextmanager
    async def _transport(self) -> AsyncIterator[Any]:
        entry = self.entry
        if entry.command:
            start = StdioServerParameters(
                command=entry.command, args=entry.args, env=entry.env, cwd=entry.cwd
            )
            async with stdio_client(start, errlog=cast("TextIO", self._log)) as streams:
                yield streams
        elif entry.uses_sse:
            async with sse_client(entry.url, httpx_client_factory=self._http) as streams:
                yield streams
        else:
            async with self._http() as http, streamable_http_client(entry.url, http_client=http) as streams:
                yield streams

    def _http(self, headers: Any = None, timeout: Any = None, auth: Any = None) -> httpx2.AsyncClient:
        async def note_refusal(response: httpx2.Response) -> None:
            if response.request.method == "POST" or self.entry.uses_sse:
                self._refusal = f"it answers HTTP {response.status_code}" if response.is_error else ""

        return httpx2.AsyncClient(
            headers=self.entry.headers,
            timeout=httpx2.Timeout(30, read=None),
            trust_env=not is_loopback(self.entry.url),
            event_hooks={"response": [note_refusal]},
        )

    def _reason(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if self._refusal:
            return self._refusal + (
                ", so check its headers" if self._refusal.endswith(("401", "403")) else ""
            )
        if isinstance(error, httpx2.ConnectError):
            return self.entry.hide(f"it cannot be reached ({error})")
        if isinstance(error, OSError) and error.filename:
            if variable := re.match(r"\w+=", str(error.filename)):
                return f"its command starts with {variable[0]}, and variables belong under env"
            return self.entry.hide(f"{error.filename}: {error.strerror}")
        closed = isinstance(error, ConnectionClosedError | asyncio.CancelledError) or not str(error)
        reason = "it closed the connection" if closed else " ".join(self.entry.hide(str(error)).split())[:300]
        last_words = " ".join(self.entry.hide(_tail(self._log)).split())[-300:]
        return reason.rstrip(".") + (f", saying: {last_words.rstrip('.')}" if last_words else "")


async def _list_tools(client: Client) -> list[Tool]:
    tools: list[Tool] = []
    cursor = None
    for _ in range(_MAX_PAGES if client.server_capabilities.tools is not None else 0):
        page = await client.list_tools(cursor=cursor)
        tools, cursor = tools + page.tools, page.next_cursor
        if not cursor:
            return tools
    if cursor:
        raise ValueError(f"its list of tools has not ended after {_MAX_PAGES} pages")
    return tools


def _finishes(future: Future[Any], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not future.done() and time.monotonic() < deadline:
        check_cancelled()
        wait([future], _POLL_SECONDS)
    return future.done()


def _tail(log: IO[bytes]) -> str:
    try:
        log.seek(max(0, log.seek(0, 2) - 4000))
        return log.read().decode(errors="replace")
    except ValueError:  # It is closed.
        return ""
