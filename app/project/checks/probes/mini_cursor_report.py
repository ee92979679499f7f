"""Writes a test run as JSON Lines while it goes, so that a run which is cut short still tells its story."""

from __future__ import annotations

import faulthandler
import importlib
import json
import os
import signal
import sys
import threading
import time
import traceback
from pathlib import Path
from types import CodeType, FrameType, TracebackType
from typing import Any

meter = importlib.import_module("mini_cursor_coverage").meter
"""None unless the run is to say which changed lines it ran."""
REPEAT_SECONDS = 2.0
"""How long a test may stay in a function in which an earlier test hung."""
TRACED_EVENTS = 200_000
"""Tracing is slow, so in each test it stops after this many calls and lines."""


class Hung(BaseException):
    """Not an Exception, so that the code under test does not swallow it."""


def describe(error: BaseException, trace: TracebackType | None) -> dict[str, Any]:
    """An error as its last line and its frames. An error that only wraps another gives way to that one."""
    frames = [[f.f_code.co_filename, line, f.f_code.co_name] for f, line in traceback.walk_tb(trace)]
    if isinstance(error, SyntaxError) and error.filename:
        frames.append([error.filename, error.lineno or 1, "<module>"])
    text = error.msg if isinstance(error, SyntaxError) else _text(error)
    message = text if isinstance(error, Hung) else f"{type(error).__name__}: {text}".rstrip(": ")
    message = message.replace("AssertionError: assert ", "assert ", 1)
    if error.__cause__ and _text(error.__cause__) not in message:
        message += f"\nCaused by {type(error.__cause__).__name__}: {_text(error.__cause__)}"
    return {"frames": frames[:40] + frames[40:][-40:], "message": message[:4000]}


def _text(error: BaseException) -> str:
    try:
        return str(error)
    except Exception as failure:
        return f"(its __str__ raised {type(failure).__name__})"


class Tracer:
    """Notes which lines of the files in one folder run."""

    def __init__(self, folder: str) -> None:
        self.lines: dict[str, set[int]] = {}
        self._folder, self._left, self._earlier = folder, TRACED_EVENTS, sys.gettrace()
        self._aside: FrameType | None = None
        """No line counts until this frame returns."""
        sys.settrace(self._step)

    def stop(self) -> None:
        sys.settrace(self._earlier)

    def _step(self, frame: FrameType, event: str, argument: Any) -> Any:
        self._left -= 1
        if self._left < 0:
            sys.settrace(None)
        file = frame.f_code.co_filename
        if self._left < 0 or not file.startswith(self._folder) or "site-packages" in file:
            return None
        if event == "call" and not self._aside and (_loads_a_module(frame) or _words_a_failure(frame)):
            self._aside = frame
        elif event == "return" and frame is self._aside:
            self._aside = None
        elif event == "line" and not self._aside:
            self.lines.setdefault(file, set()).add(frame.f_lineno)
        return self._step


def _loads_a_module(frame: FrameType) -> bool:
    """Only the first test to import it runs those lines, which says nothing of that test."""
    spec = frame.f_globals.get("__spec__")
    return frame.f_code.co_name == "<module>" and getattr(spec, "_initializing", False)


def _words_a_failure(frame: FrameType) -> bool:
    """A runner shows the values in a failed assertion, so their `__repr__` runs in failing tests alone."""
    if frame.f_code.co_name != "__repr__" or frame.f_back is None:
        return False
    return str(frame.f_back.f_globals.get("__name__")).startswith(("_pytest.", "unittest."))


class Report:
    def __init__(self, folder: Path, test_seconds: float) -> None:
        self.folder = folder
        self._events = (folder / "events.jsonl").open("a", encoding="utf-8")
        self._stack = (folder / "stack.txt").open("a", encoding="utf-8")
        self._test_seconds = test_seconds
        self._began = time.monotonic()
        self._hung_in: set[CodeType] = set()
        self._traced_folder = os.environ.pop("IN_MINI_CURSOR_TRACE", None)
        self._tracer: Tracer | None = None
        if hasattr(faulthandler, "register"):
            faulthandler.register(signal.SIGTERM, self._stack, all_threads=False, chain=True)
        self.write("open")
        if meter:
            meter.counts_reads = True

    @classmethod
    def claim(cls) -> Report | None:
        """Only the outermost run reports: tests may start test runners of their own."""
        given = os.environ.pop("IN_MINI_CURSOR_REPORT", None)
        if given is None:
            return None
        folder, seconds = json.loads(given)
        return cls(Path(folder), seconds)

    def result(self, test: str, outcome: str, details: dict[str, Any]) -> None:
        self.write("result", id=test, outcome=outcome, **details)

    def write(self, event: str, **fields: Any) -> None:
        self._events.write(json.dumps({"event": event, **fields}) + "\n")
        self._events.flush()

    def start(self, test: str, interrupt: bool = True) -> None:
        self.write("start", id=test)
        self._began = time.monotonic()
        can_signal = hasattr(signal, "SIGALRM") and threading.current_thread() is threading.main_thread()
        if interrupt and can_signal and signal.getsignal(signal.SIGALRM) == signal.SIG_DFL:
            signal.signal(signal.SIGALRM, self._alarm)
            first = min(REPEAT_SECONDS, self._test_seconds) if self._hung_in else self._test_seconds
            signal.setitimer(signal.ITIMER_REAL, first)

    def close(self) -> None:
        copies = importlib.import_module("mini_cursor_copies").other_copies(meter.changed) if meter else {}
        self.write("close", copies=copies)

    def trace(self) -> None:
        """Called just before a test's own code."""
        if self._traced_folder:
            self._tracer = Tracer(self._traced_folder)

    def end_trace(self, test: str) -> None:
        tracer, self._tracer = self._tracer, None
        if tracer:
            tracer.stop()
            self.write("ran", id=test, lines={file: sorted(lines) for file, lines in tracer.lines.items()})

    def stop(self) -> None:
        if hasattr(signal, "SIGALRM") and signal.getsignal(signal.SIGALRM) == self._alarm:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, signal.SIG_DFL)

    def _alarm(self, number: int, frame: FrameType | None) -> None:
        stack = [entry.f_code for entry, _ in traceback.walk_stack(frame)]
        spent = time.monotonic() - self._began
        if spent < self._test_seconds and self._hung_in.isdisjoint(stack):
            signal.setitimer(signal.ITIMER_REAL, self._test_seconds - spent)
            return
        self._hung_in.update(stack[:1])
        self.write("hung", seconds=spent)
        raise Hung(f"Still running here after {spent:.0f} s, so it was stopped. It may never end.")
