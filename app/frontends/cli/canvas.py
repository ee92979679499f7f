"""Rows are printed once. Only the few at the foot, which are still changing, are ever drawn again."""

import re
import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from itertools import takewhile

from rich.text import Text

from .screen import console, keys_unechoed
from .typeahead import Typeahead

_TICK_SECONDS = 0.125
_ERASE_ROW_ABOVE = "\x1b[A\x1b[2K"
_LEAD = re.compile(r" *(?:(?:[-*+•>]|\d+[.)]) +)?")


class Canvas:
    def __init__(self, foot: Callable[[], list[Text]], typeahead: Typeahead) -> None:
        self._typeahead = typeahead
        self.console = console()
        self.lock = threading.RLock()
        """Held while drawing. Hold it to change what `foot` returns."""
        is_capable = not (self.console.is_dumb_terminal or self.console.legacy_windows)
        self.is_live = is_capable and self.console.is_terminal and self.console.file.isatty()
        self._foot = foot
        self._drawn: list[str] = []
        self._animation: ExitStack | None = None
        self._is_spaced = True

    @property
    def width(self) -> int:
        """One short of the terminal's, since terminals differ on where a full row leaves the cursor."""
        return max(self.console.width - 1, 8)

    def wrapped(self, line: Text) -> list[Text]:
        """Broken between words, with later rows under the first one's text. A pipe gets the line whole."""
        line.expand_tabs()
        if not self.is_live or line.cell_len <= self.width:
            return [line]
        lead = _LEAD.match(line.plain)
        hang = lead.end() if lead and lead.end() < self.width // 2 else 0
        first, *rest = line[hang:].wrap(self.console, self.width - hang, overflow="fold", no_wrap=False)
        rows = [line[:hang] + first, *(Text(" " * hang) + row for row in rest)]
        for row in rows:
            row.rstrip()
        return rows

    def add(self, rows: Iterable[Text]) -> None:
        with self.lock:
            if finished := list(rows):
                self._is_spaced = not finished[-1].plain.strip()
                self._draw(finished)

    def gap(self) -> None:
        """An empty row, unless there is one already."""
        if not self._is_spaced:
            self.add([Text()])

    def animate(self) -> None:
        """Keep the foot up to date, until `settle`."""
        with self.lock:
            if self.is_live and not self._animation:
                self._animation, stopped = ExitStack(), threading.Event()
                self._animation.callback(stopped.set)
                self._animation.enter_context(keys_unechoed())
                self._animation.enter_context(self._typeahead.listening())
                threading.Thread(target=self._tick, args=(stopped,), daemon=True).start()
                self._draw([])

    def settle(self) -> None:
        """Remove the foot, so that others may write."""
        with self.lock:
            if animation := self._animation:
                with animation:
                    self._animation = None
                    self._draw(self._typed())

    def _tick(self, stopped: threading.Event) -> None:
        with suppress(OSError):  # The terminal was closed.
            while not stopped.wait(_TICK_SECONDS):
                with self.lock:
                    self._draw(self._typed())
                    self._typeahead.stop_if_asked()

    def _typed(self) -> list[Text]:
        lines = self._typeahead.poll()
        return [row for line in lines for part in line.split("\n") for row in self.wrapped(part)]

    def _draw(self, finished: list[Text]) -> None:
        if not self.is_live:
            for row in finished:
                self.console.print(row)
            return
        foot = [row for line in self._foot() for row in self.wrapped(line)] if self._animation else []
        # A row that has scrolled off the top could not be erased.
        foot = foot[-max(self.console.height - 3, 1) :]
        rows = [self._coded(row) for row in (*finished, *foot)]
        same = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(rows, self._drawn, strict=False))))
        # One write, so that the terminal never paints the erased rows empty.
        update = _ERASE_ROW_ABOVE * (len(self._drawn) - same) + "".join(rows[same:])
        self._drawn = rows[len(finished) :]
        if update:
            self.console.file.write(update)
            self.console.file.flush()

    def _coded(self, row: Text) -> str:
        with self.console.capture() as captured:
            self.console.print(row)
        return captured.get()
