"""What is typed while a task runs. Enter steers the task with it, and Tab queues it as the next."""

import codecs
import os
import re
import select
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rich.text import Text

from .screen import owns_terminal, printable

_KEYS = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|\x1b.?|.", re.DOTALL)
"""An escape sequence, as of an arrow, is one key."""


class Typeahead:
    def __init__(self, send: Callable[[str, bool], str]) -> None:
        """`send` takes a line and whether it steers, and returns what to tell the user."""
        self._send = send
        self.draft = ""
        """What has not been sent yet. The next prompt begins with it."""
        self._said: list[str] = []
        self._is_listening = False
        self._decoder = codecs.getincrementaldecoder(sys.stdin.encoding or "utf-8")("replace")

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Inside `keys_unechoed`, which puts the terminal's modes back."""
        if sys.platform == "win32" or not owns_terminal():
            yield
            return
        import termios

        modes = termios.tcgetattr(sys.stdin)
        modes[3] &= ~termios.ICANON
        modes[6][termios.VMIN], modes[6][termios.VTIME] = 1, 0
        termios.tcsetattr(sys.stdin, termios.TCSANOW, modes)
        self._is_listening = True
        try:
            yield
        finally:
            self._is_listening = False

    def poll(self) -> list[Text]:
        """Takes the keys that have come. Returns finished rows, which say what became of each line."""
        with suppress(OSError):
            if self._is_listening and owns_terminal() and select.select([sys.stdin], [], [], 0)[0]:
                self.press(self._decoder.decode(os.read(sys.stdin.fileno(), 65536)))
        said, self._said = self._said, []
        return [Text(printable(line), "bold") for line in said]

    def rows(self) -> list[Text]:
        shown = printable(self.draft.replace("\n", " ")[-200:])
        return (
            [Text(f"> {shown}"), Text("Enter steers this task, Tab queues the next", "dim")] if shown else []
        )

    def press(self, text: str) -> None:
        keys = _KEYS.findall(text)
        for index, key in enumerate(keys):
            # The lines of a paste arrive together.
            is_pasted = key in "\n\t" and bool("".join(keys[index + 1 :]).strip())
            if key in "\n\r\t" and not is_pasted:
                line, self.draft = self.draft.strip(), ""
                self._said += [self._send(line, key != "\t")] if line else []
            elif key in "\x7f\b":
                self.draft = self.draft[:-1]
            elif key in "\x15\x17":  # Ctrl-U and Ctrl-W
                self.draft = "" if key == "\x15" else re.sub(r"\S*\s*\Z", "", self.draft, count=1)
            elif key.isprintable() or is_pasted:
                self.draft += key
