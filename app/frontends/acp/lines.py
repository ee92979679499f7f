"""The SDK's transport, over two plain files.

Its own stdio streams write to `sys.stdout`, which we point at stderr, and cannot start a child in its own
process group, away from Ctrl-C.
"""

import asyncio
import json
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

from acp import RequestError

from ...core.decoding import json_dict

Json = dict[str, Any]


class Lines:
    def __init__(
        self, incoming: IO[bytes], outgoing: IO[bytes], stray: Callable[[bytes], None] | None = None
    ) -> None:
        """`stray` takes each line that is no message. Without it, the peer is sent a parse error."""
        self._outgoing, self._stray = outgoing, stray
        self._loop = asyncio.get_running_loop()
        self._lines: asyncio.Queue[bytes] = asyncio.Queue()
        threading.Thread(target=self._read, args=(incoming,), daemon=True).start()

    async def send(self, message: Json) -> None:
        try:
            self._outgoing.write(json.dumps(message, default=str).encode() + b"\n")
            self._outgoing.flush()
        except (OSError, ValueError) as error:
            raise ConnectionError("The other side has gone.") from error

    async def receive(self) -> Json | None:
        while line := await self._lines.get():
            if (message := json_dict(line)) is not None:
                return message
            if self._stray:
                self._stray(line)
            elif line.strip():
                error = RequestError.parse_error().to_error_obj()
                await self.send({"jsonrpc": "2.0", "id": None, "error": error})
        # The SDK drops unanswered requests at the end of input, as in `echo REQUEST | mini-cursor acp`.
        await asyncio.sleep(0.05)
        return None

    async def close(self) -> None:
        self.end()

    def end(self) -> None:
        """As if the input had ended. Safe in a signal handler."""
        self._put(b"")

    def _read(self, incoming: IO[bytes]) -> None:
        with suppress(OSError), incoming:
            for line in incoming:
                self._put(line)
        self.end()

    def _put(self, line: bytes) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._lines.put_nowait, line)
