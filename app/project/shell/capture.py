"""A command's output, capped while it is read."""

import re
import threading
import time
from typing import IO

_ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\))|[\x00-\x08\x0e-\x1f]")
_DIVIDED = re.compile(rb"\A(?:[^\n]{0,500}\n|[!-~]{1,500})")
_LATEST_BYTES = 8192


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

    def latest(self) -> str:
        """The end of the output so far, from the start of a line."""
        with self._lock:
            end = (b"" if self._dropped else self._head[-_LATEST_BYTES:]) + self._tail[-_LATEST_BYTES:]
        if len(end) >= _LATEST_BYTES:
            end = b"".join(end[-_LATEST_BYTES:].splitlines(keepends=True)[1:])
        return readable(bytes(end))

    def text(self) -> str:
        # A daemon that left the process group may hold the pipe open for good.
        self._reader.join(timeout=1)
        with self._lock:
            head, tail, dropped = bytes(self._head), bytes(self._tail), self._dropped
        if not dropped:
            return readable(head + tail)
        # The filter would not know half of a secret, so the line or word that the cut divides goes too.
        head, tail = _DIVIDED.sub(b"", head[::-1])[::-1], _DIVIDED.sub(b"", tail)
        dropped += self._head_size + self._tail_size - len(head) - len(tail)
        gap = f"\n({dropped:,} bytes left out; narrow the command to see them)\n"
        return readable(head + gap.encode() + tail)


def readable(output: bytes) -> str:
    return without_escapes(output.decode(errors="replace")).replace("\r\n", "\n")


def without_escapes(text: str) -> str:
    return _ESCAPES.sub("", text)
