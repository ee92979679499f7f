"""The one line that shows a slow model is not hung."""

import time

from rich.text import Text

from ...schemas import events
from .screen import fitted, printable

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_TURNS_A_SECOND = 4


class Status:
    """One task's stage and time. The clock stands while a question waits."""

    def __init__(self) -> None:
        self.stage = "working"
        self._call = self._context = ""
        self._check: events.RunningCheck | None = None
        self._earlier = 0.0
        self._since: float | None = None

    def update(self, progress: events.Progress) -> None:
        if progress.check:
            self._check = None if progress.check.is_over else progress.check
            return
        self.stage, self._call = progress.stage, ""
        if progress.context_window:
            self._call = _call(progress)
            self._context = f"context {progress.context_tokens / progress.context_window:.0%}"

    def start(self) -> None:
        if self._since is None:
            self._since = time.monotonic()

    def pause(self) -> None:
        self._earlier, self._since = self._elapsed(), None

    def row(self, width: int) -> Text:
        elapsed = self._elapsed()
        frames = _SPINNER if printable(_SPINNER) == _SPINNER else "-\\|/"
        stage = "working" if self.stage == "routing" else self.stage
        frame = frames[int(elapsed * _TURNS_A_SECOND) % len(frames)]
        return Text(
            fitted([f"{frame} {stage}", duration(int(elapsed)), self._call, self._context], width), "dim"
        )

    def check_rows(self, width: int) -> list[Text]:
        """The running check's command, and its last line."""
        lines = [f"  $ {self._check.command}", f"    {self._check.last_line}"] if self._check else []
        rows = [Text(" ".join(printable(line).splitlines()), "dim") for line in lines if line.strip()]
        for row in rows:
            row.truncate(width)
        return rows

    def _elapsed(self) -> float:
        return self._earlier + (0 if self._since is None else time.monotonic() - self._since)


def _call(progress: events.Progress) -> str:
    if progress.tokens_per_second is not None:
        return f"{progress.tokens_per_second:.1f} tokens/s"
    return f"reading {progress.read_share:.0%}" if progress.read_share else "reading"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"
