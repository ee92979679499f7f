"""The program in a pseudo-terminal, with an emulator that shows what a person would see."""

import re

import pyte

PROMPT = "\x1b[?2004h"
"""Every prompt switches bracketed paste on."""
_CODES = re.compile(r"\x1b\[[\d;?]*[A-Za-z]|\r")
_STATUS = re.compile(r"(?m)^[\u2800-\u28ff] .*\n|.*(Esc|Ctrl-C) stops.*\n")


class Window:
    def __init__(self, child, columns=80):
        self.child, self.raw = child, ""
        self.screen = pyte.HistoryScreen(columns, 24, history=10_000)
        self._stream = pyte.Stream(self.screen)
        child.logfile_read = self
        self.prompt()

    def write(self, text):
        self.raw += text
        self._stream.feed(text)

    def flush(self):
        pass

    def prompt(self):
        """Wait for the next prompt. Returns what was printed since the last one, on one line."""
        self.child.expect_exact(PROMPT)
        printed = _CODES.sub("", self.child.before.rpartition("\x1b[?2004l")[2])
        return " ".join(_STATUS.sub("", printed).split())

    def press(self, keys):
        self.child.send(keys)
        return self.prompt()

    def enter(self, line):
        return self.press(f"{line}\r")

    def see(self, text):
        while not any(text in row for row in self.screen.display):
            self.child.expect(r"(?s).+")

    def cells(self):
        rows = [*self.screen.history.top, *(self.screen.buffer[y] for y in range(self.screen.lines))]
        return [[row[x] for x in range(self.screen.columns)] for row in rows]

    def rows(self):
        """Scrollback, then the screen."""
        return ["".join(cell.data for cell in row).rstrip() for row in self.cells()]

    def look_of(self, text):
        """The first character of the last place where `text` stands."""
        rows = zip(self.rows(), self.cells(), strict=True)
        return [cells[row.index(text)] for row, cells in rows if text in row][-1]
