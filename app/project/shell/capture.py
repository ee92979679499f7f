"""A command's output, capped while it is read."""

import re
import threading
import time
from typing import IO

_ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\))|[\x00-\x08\x0e-\x1f]")


class Capture:
    """Keeps the first third and the last two thirds of `limit` bytes."""

    def __init__(self, stream: IO[bytes], limit: int) -> None:
        self.last_heard = time.monotonic()
        self._head_size, self._tail_size = limit // 3, limit - limit // 3
        self._head, self._tail, self._dropped = bytearray(), bytearray(), 0
        self._lock = threading.Lock()
        self._reader = threading.Thread(target=self._read, args=(stream,), daemon=True)
        self._reader.start()

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := stream.read(65536):
                self.last_heard = time.monotonic()
                with self._lock:
                    room = self._head_size - len(self._head)
                    self._head += chunk[:room]
                    self._tail += chunk[room:]
                    excess = max(len(self._tail) - self._tail_size, 0)
                    del self._tail[:excess]
                    self._dropped += excess

    def text(self) -> str:
        # A daemon that left the process group may hold the pipe open for good.
        self._reader.join(timeout=1)
        with self._lock:
            gap = f"\n({self._dropped:,} bytes left out; narrow the command to see them)\n"
            data = self._head + (gap.encode() if self._dropped else b"") + self._tail
        return readable(bytes(data))


def readable(output: bytes) -> str:
    return without_escapes(output.decode(errors="replace")).replace("\r\n", "\n")


def without_escapes(text: str) -> str:
    return _ESCAPES.sub("", text)
