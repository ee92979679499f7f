"""Output as a terminal shows it: of a line that is redrawn, only the last frame stays."""

import re

from ...core.secrets import secret_spans

REACH_BYTES = 65_536
"""How far from the end of the output the cursor can go back."""
_SLACK_BYTES = 262_144
"""Scrolling copies what stays, so it waits until this much can go."""
_MOST_STEPS = 300
_LONGEST_ESCAPE = 2_100
_SECRET_CONTEXT = 500

_UNFINISHED = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*|\][^\x07\x1b\n]*\x1b?|[()])?\Z")
_IGNORED = re.compile(
    rb"\x1b(?:\[(?!\d{0,9}[A-GJKsu])[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0B]|[c=>])"
)
"""Colours, titles, links and modes. Clearing the whole screen leaves the scrollback, so it is ignored too."""
_UNPRINTED = bytes([*range(0x08), *range(0x0E, 0x1B), *range(0x1C, 0x20)])
_REPLACED_FRAMES = re.compile(rb"\r[^\r\n\x08\x1b]*+(?=\r[^\r\n\x08\x1b])")
_PIECE = re.compile(rb"([^\r\x08\x1b]+)|\x1b\[(\d{0,9})([A-GJKsu])|(\r+|\x08+|\x1b[78M]?)")
_LONG_WORD = re.compile(rb"[!-~]{5}")


class Screen:
    """Keeps the first `head` bytes of what is shown, and at least the last `tail`.

    Unlike on a terminal, writing drops the rest of the cursor's line. The end of a longer frame would
    read as nonsense, and could be a part of a secret that the filter no longer knows.
    """

    def __init__(self, tail: int, head: int = 0) -> None:
        self.head = bytearray()
        self.shown = bytearray()
        self.scrolled = 0
        """The count of bytes before `shown`. `head` holds the first of them."""
        self.unchanged = 0
        """The count of bytes, from the very first, that are as they were at `mark_read`."""
        self._head_size, self._kept_size = head, tail + REACH_BYTES
        self._cursor = self._saved_cursor = 0
        self._unfinished = b""

    @property
    def size(self) -> int:
        return self.scrolled + len(self.shown)

    @property
    def is_appending(self) -> bool:
        return self._cursor == len(self.shown)

    def mark_read(self) -> None:
        self.unchanged = self.size

    def feed(self, chunk: bytes) -> None:
        """A chunk may end anywhere, even inside an escape sequence or a character."""
        chunk, self._unfinished = self._unfinished + chunk, b""
        if b"\r" in chunk:
            chunk = chunk.replace(b"\r\n", b"\n")
        if self.is_appending and not (b"\r" in chunk or b"\x1b" in chunk or b"\x08" in chunk):
            self._write(chunk)
        else:
            self._draw(chunk)
        self._scroll()

    def _draw(self, chunk: bytes) -> None:
        if unfinished := _UNFINISHED.search(chunk, max(len(chunk) - _LONGEST_ESCAPE, 0)):
            chunk, self._unfinished = chunk[: unfinished.start()], unfinished[0]
        chunk = _IGNORED.sub(b"", chunk).translate(None, _UNPRINTED)
        for text, number, letter, control in _PIECE.findall(_REPLACED_FRAMES.sub(b"", chunk)):
            if text:
                self._write(text)
            elif control.startswith(b"\x08"):
                self._left(len(control))
            elif control.startswith(b"\r"):
                self._cursor = self._line_start(self._cursor)
            else:
                self._obey(letter or control, min(int(number or 0), _MOST_STEPS))

    def _obey(self, code: bytes, number: int) -> None:
        steps = max(number, 1)
        match code:
            case b"G":
                self._cursor = self._line_start(self._cursor)
                self._right(steps - 1)
            case b"A" | b"F" | b"\x1bM":
                self._change_line(-steps, to_start=code == b"F")
            case b"B" | b"E":
                self._change_line(steps, to_start=code == b"E")
            case b"C":
                self._right(steps)
            case b"D":
                self._left(steps)
            case b"K":
                self._cursor = self._line_start(self._cursor) if number else self._cursor
                self._replace(self._line_end(self._cursor), b"")
            case b"J" if number == 0:
                self._replace(len(self.shown), b"")
            case b"s" | b"\x1b7":
                self._saved_cursor = self.scrolled + self._cursor
            case b"u" | b"\x1b8" if self._top <= self._saved_cursor - self.scrolled <= len(self.shown):
                self._cursor = self._saved_cursor - self.scrolled

    def _write(self, text: bytes) -> None:
        done = 0
        while done < len(text) and not self.is_appending:
            line_break = text.find(b"\n", done)
            end = len(text) if line_break < 0 else line_break
            if end > done:
                self._replace(self._line_end(self._cursor), text[done:end])
            if line_break >= 0:
                self._next_line()
            done = end + 1
        if done < len(text):
            self.shown += text[done:]
            self._cursor = len(self.shown)

    def _next_line(self) -> None:
        self._cursor = self._line_end(self._cursor)
        if self.is_appending:
            self.shown += b"\n"
        self._cursor += 1

    def _replace(self, end: int, text: bytes) -> None:
        """From the cursor to `end`."""
        start = self._before_divided_secret()
        if text or start < end:
            self.shown[start:end] = text
            self.unchanged = min(self.unchanged, self.scrolled + start)
            self._cursor = start + len(text)

    def _before_divided_secret(self) -> int:
        """The filter would not know the first half of a secret, so that half goes with the second."""
        cursor = self._cursor
        if cursor < 4 or not _LONG_WORD.match(self.shown, cursor - 4):
            return cursor
        first = max(self._line_start(cursor), cursor - _SECRET_CONTEXT)
        around = self.shown[first : min(self._line_end(cursor), cursor + _SECRET_CONTEXT)]
        spans = secret_spans(around.decode("latin-1"), "")  # In Latin-1 a character's place is its byte's.
        return next((first + start for start, end in spans if start < cursor - first < end), cursor)

    def _change_line(self, steps: int, *, to_start: bool) -> None:
        """Up if negative. From inside a line the cursor goes to the other's end, where it spoils nothing."""
        line = self._line_start(self._cursor)
        to_start = to_start or line == self._cursor
        for _ in range(-steps):
            line = self._line_start(max(line - 1, self._top))
        for _ in range(steps):
            end = self._line_end(line)
            line = end + 1 if end < len(self.shown) else line
        self._cursor = line if to_start else self._line_end(line)

    def _left(self, steps: int) -> None:
        start = max(self._line_start(self._cursor), self._cursor - 4 * steps)
        self._cursor -= _byte_count(_characters(self.shown[start : self._cursor])[-steps:])

    def _right(self, steps: int) -> None:
        if not steps:
            return
        end = min(self._line_end(self._cursor), self._cursor + 4 * steps)
        passed = _characters(self.shown[self._cursor : end])[:steps]
        self._cursor += _byte_count(passed)
        self._write(b" " * (steps - len(passed)))

    @property
    def _top(self) -> int:
        return max(len(self.shown) - REACH_BYTES, 0)

    def _line_start(self, place: int) -> int:
        top = self._top
        return self.shown.rfind(b"\n", top, place) + 1 or top

    def _line_end(self, place: int) -> int:
        end = self.shown.find(b"\n", place)
        return len(self.shown) if end < 0 else end

    def _scroll(self) -> None:
        excess = len(self.shown) - self._kept_size
        if excess > _SLACK_BYTES:
            self.head += self.shown[: min(excess, self._head_size - len(self.head))]
            del self.shown[:excess]
            self.scrolled += excess
            self._cursor -= excess


def _characters(data: bytearray) -> str:
    return data.decode(errors="surrogateescape")


def _byte_count(text: str) -> int:
    return len(text.encode(errors="surrogateescape"))
