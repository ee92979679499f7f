"""Tells a front end how a model call is getting on."""

import time

from ...schemas.events import Progress
from ..scope import Scope

_EVERY_SECONDS = 0.5


class Meter:
    def __init__(self, scope: Scope, read: int, window: int) -> None:
        self._scope, self._read, self._window = scope, read, window
        self._first_token = self._last_report = 0.0
        self._report(0, None)

    def wrote(self, tokens: int) -> None:
        """The speed is counted from the first token, since reading the prompt has a speed of its own."""
        now = time.monotonic()
        if tokens == 1:
            self._first_token = self._last_report = now
        elif now - self._last_report >= _EVERY_SECONDS:
            self._last_report = now
            self._report(tokens, round((tokens - 1) / (now - self._first_token), 1))

    def _report(self, written: int, speed: float | None) -> None:
        self._scope.progress(
            Progress(
                stage=self._scope.stage,
                tokens_per_second=speed,
                context_tokens=self._read + written,
                context_window=self._window,
            )
        )
