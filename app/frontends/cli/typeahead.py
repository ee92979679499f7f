"""The keys pressed while a task runs. Esc stops it, Enter steers it, and Tab queues the next."""

import codecs
import os
import re
import select
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rich.text import Text

from ...core.errors import MiniCursorError
from .badge import Badge
from .pasting import pasted_path
from .screen import ESCAPE_SECONDS, fitted, owns_terminal, printable

_KEYS = re.compile(r"\x1b+\[[0-?]*[ -/]*[@-~]|\x1b+O.|\x1b+.?|\r\n|.", re.DOTALL)
"""An escape sequence, as of an arrow, is one key."""
_UNFINISHED = re.compile(rb"\x1b(?:\[[0-?]*|O)?\Z")
_SHIFT_TAB, _ALT_ENTER = "\x1b[Z", "\x1b\r"


class Typeahead:
    def __init__(self, send: Callable[[str, bool], str] | None = None, badge: Badge | None = None) -> None:
        """`send` takes a line and whether it steers, and returns what to tell the user.

        Without `send`, text is dropped.
        """
        self._send, self._badge = send, badge
        self.draft = ""
        """What has not been sent yet. The next prompt begins with it."""
        self._said: list[str] = []
        self._is_listening = self._wants_stop = self._has_stopped = False
        encoding = sys.stdin.encoding if sys.stdin else None
        self._decoder = codecs.getincrementaldecoder(encoding or "utf-8")("replace")

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Inside `keys_unechoed`, which puts the terminal's modes back."""
        if self._badge:
            self._badge.refresh()
        if sys.platform == "win32" or not owns_terminal():
            yield
            return
        import termios

        modes = termios.tcgetattr(sys.stdin)
        modes[0] &= ~termios.ICRNL  # Otherwise Enter would read as Ctrl+J.
        modes[3] &= ~(termios.ICANON | termios.IEXTEN)
        modes[6][termios.VMIN], modes[6][termios.VTIME] = 1, 0
        termios.tcsetattr(sys.stdin, termios.TCSANOW, modes)
        self._is_listening, self._wants_stop, self._has_stopped = True, False, False
        try:
            yield
        finally:
            self._is_listening = False
            if self._badge:
                self._badge.commit()

    def poll(self) -> list[Text]:
        """Takes the keys that have come. Returns finished rows, which say what became of each line."""
        with suppress(OSError):
            if self._is_listening and owns_terminal():
                self.press(self._decoder.decode(_waiting_bytes()))
        if self._badge:
            self._badge.commit(only_if_due=True)
        said, self._said = self._said, []
        return [Text(printable(line), "bold") for line in said]

    def stop_if_asked(self) -> None:
        """Esc acts as Ctrl-C, but only once, since a second signal would cut the clean-up short."""
        if sys.platform != "win32" and self._is_listening and self._wants_stop and not self._has_stopped:
            self._has_stopped = True
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

    def rows(self) -> list[Text]:
        if not self.draft:
            return []
        lines = ("> " + printable(self.draft[-400:]).replace("\n", "\n  ")).split("\n")
        return [*map(Text, lines), Text("Enter steers this task, Tab queues the next", "dim")]

    def hint_row(self, width: int) -> Text:
        stop = "Esc stops" if self._is_listening and not self._has_stopped else "Ctrl-C stops"
        return Text(self._badge.row(width, stop) if self._badge else fitted([stop], width), "dim")

    def press(self, text: str) -> None:
        keys, has_begun = _KEYS.findall(text), bool(self.draft)
        for index, key in enumerate(keys):
            if not key.strip("\x1b"):
                self._wants_stop = True
            elif key == _SHIFT_TAB and self._badge:
                self._badge.next_mode()
            elif not self._send:
                continue
            elif key == _ALT_ENTER or (key == "\n" and has_begun):
                self.draft += "\n"
            elif key not in ("\r", "\n", "\r\n", "\t"):
                self._edit(key)
            elif "".join(keys[index + 1 :]).strip():  # The lines of a paste arrive together.
                self.draft += "\t" if key == "\t" else "\n"
            else:
                line, self.draft = self.draft.strip(), ""
                self._said += [self._send(line, key != "\t")] if line else []
                if self._badge:
                    self._badge.refresh()

    def _edit(self, key: str) -> None:
        if key in ("\x7f", "\b"):
            self.draft = self.draft[:-1]
        elif key == "\x15":  # Ctrl-U
            self.draft = ""
        elif key == "\x17":  # Ctrl-W
            self.draft = re.sub(r"\S*\s*\Z", "", self.draft, count=1)
        elif key == "\x16":  # Ctrl-V
            try:
                self.draft += pasted_path(self.draft)
            except MiniCursorError as error:
                self._said.append(str(error))
        elif key.isprintable():
            self.draft += key


def _waiting_bytes() -> bytes:
    """Waits a moment for the rest of an escape sequence, which tells an arrow or Alt+Enter from Esc."""
    data, patience = b"", 0.0
    while select.select([sys.stdin], [], [], patience)[0] and (more := os.read(sys.stdin.fileno(), 65536)):
        data += more
        if not _UNFINISHED.search(data) or data.endswith(b"\x1b\x1b"):  # Esc may be held down.
            break
        patience = ESCAPE_SECONDS
    return data
