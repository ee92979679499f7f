"""A command's output, collapsed and capped while it is read."""

import re
import threading
import time
from pathlib import Path
from typing import IO

from ..known_secrets import hide_output
from .screen import Screen

_ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\))|[\x00-\x08\x0e-\x1f]")
_DIVIDED = re.compile(rb"\A(?:[^\n]{0,500}\n|[!-~]{1,500})")
_LATEST_BYTES = 8192
_LOG_BYTES = 140_000
_SHOWN_CHARACTERS = 6_000


class Capture:
    """Keeps the first third and the last two thirds of `limit` bytes."""

    def __init__(self, stream: IO[bytes], limit: int) -> None:
        self.last_heard = time.monotonic()
        self._head_size, self._tail_size = limit // 3, limit - limit // 3
        self._screen = Screen(self._tail_size, self._head_size)
        self._lock = threading.Lock()
        self._reader = threading.Thread(target=self._read, args=(stream,), daemon=True)
        self._reader.start()

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := stream.read(65536):
                self.last_heard = time.monotonic()
                with self._lock:
                    self._screen.feed(chunk)

    def latest(self) -> str:
        """The end of the output so far, from the start of a line."""
        with self._lock:
            end = self._screen.shown[-_LATEST_BYTES:]
            if not self._screen.is_appending:  # The cursor has gone back, so the last line is complete.
                end += b"\n"
        return _decoded(end.partition(b"\n")[2] if len(end) >= _LATEST_BYTES else end)

    def text(self) -> str:
        # A daemon that left the process group may hold the pipe open for good.
        self._reader.join(timeout=1)
        with self._lock:
            kept, size = self._screen.head + self._screen.shown, self._screen.size
        if size == len(kept) <= self._head_size + self._tail_size:
            return _decoded(kept)
        tail_start = max(len(kept) - self._tail_size, self._head_size)
        # The filter would not know half of a secret, so the line or word that the cut divides goes too.
        head = _DIVIDED.sub(b"", kept[: self._head_size][::-1])[::-1]
        tail = _DIVIDED.sub(b"", kept[tail_start:])
        gap = f"\n({size - len(head) - len(tail):,} bytes left out; narrow the command to see them)\n"
        return _decoded(head + gap.encode() + tail)


class OutputLog:
    """The end of a background process's output, and how much of it the model has read."""

    def __init__(self, root: Path) -> None:
        self.last_heard: float | None = None
        self._root = root
        self._screen = Screen(_LOG_BYTES)
        self._lock = threading.Lock()

    def add(self, chunk: bytes) -> None:
        self.last_heard = time.monotonic()
        with self._lock:
            self._screen.feed(chunk)

    def text(self, *, only_new: bool) -> str:
        """The output without secrets. `only_new` gives what the model has not read, redrawn lines too."""
        with self._lock:
            kept = bytes(self._screen.shown)
            start = (self._screen.unchanged if only_new else 0) - self._screen.scrolled
            if only_new:
                self._screen.mark_read()
        if start == len(kept):
            return ""
        # Secrets are sought in all that is kept, since a key may begin before the part that is shown.
        lines = hide_output(_decoded(kept), self._root).split("\n")
        text = "\n".join(lines[kept.count(b"\n", 0, max(start, 0)) :])
        is_cut = start < 0 or len(text) > _SHOWN_CHARACTERS
        return f"(earlier output left out)\n{text[-_SHOWN_CHARACTERS:]}" if is_cut else text

    def has_new(self, text: str) -> bool:
        """Whether it stands in the output that is new to the model. Letter case does not count."""
        with self._lock:
            new = self._screen.shown[max(self._screen.unchanged - self._screen.scrolled, 0) :]
        return text.lower() in _decoded(new).lower()


def readable(output: bytes) -> str:
    screen = Screen(len(output), len(output))
    screen.feed(output)
    return _decoded(screen.head + screen.shown)


def _decoded(shown: bytes | bytearray) -> str:
    return without_escapes(shown.decode(errors="replace"))


def without_escapes(text: str) -> str:
    return _ESCAPES.sub("", text)
