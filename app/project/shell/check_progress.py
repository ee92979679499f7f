"""Shows what a running check prints, and counts the time that checks take."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from ...core.exits import FilteredStream, filtered
from ...core.scope import current_scope
from ...schemas.events import Progress, RunningCheck
from .capture import Capture

_UPDATE_SECONDS = 0.3
_LINE_CHARACTERS = 200
_ENDS_IN_MARKS = re.compile(r"(?<!\S)[.FEsxX]+\Z")
"""The marks that runners print for each test."""


@dataclass
class Stopwatch:
    seconds: float = 0


_stopwatch: ContextVar[Stopwatch | None] = ContextVar("mini_cursor_stopwatch", default=None)


@contextmanager
def timing_checks() -> Iterator[Stopwatch]:
    """Adds up every process that checks run inside this block: builds, repeats and stopped runs too."""
    token = _stopwatch.set(stopwatch := Stopwatch())
    try:
        yield stopwatch
    finally:
        _stopwatch.reset(token)


@contextmanager
def showing_check(label: str, capture: Capture) -> Iterator[Callable[[], None]]:
    """Call the yielded function often while the check's process runs."""
    scope, check = current_scope(), RunningCheck(command=filtered(label))
    began = looked = time.monotonic()

    def show() -> None:
        scope.progress(Progress(stage=scope.stage, check=check.model_copy()))

    def update() -> None:
        nonlocal looked
        if time.monotonic() - looked < _UPDATE_SECONDS:
            return
        looked, line = time.monotonic(), last_line(capture.latest())
        if line and line != check.last_line:
            check.last_line = line
            show()

    show()
    try:
        yield update
    finally:
        if stopwatch := _stopwatch.get():
            stopwatch.seconds += time.monotonic() - began
        check.is_over = True
        show()


def last_line(output: str) -> str:
    """The last line as plain text without secrets. An unfinished end that may be a secret is left out."""
    pieces: list[str] = []
    stream = FilteredStream(pieces.append)
    stream.add(output)
    if _ENDS_IN_MARKS.search(output):
        stream.end()
    lines = "".join(pieces).strip().splitlines() or [""]
    line = " ".join(lines[-1].split())
    return "".join(filter(str.isprintable, line))[:_LINE_CHARACTERS]
