"""The mode and the model, which stay in view, and the key that goes round the modes."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from ...core.errors import MiniCursorError
from .screen import fitted

if TYPE_CHECKING:
    from ...session import Session

_AUTO_DELAY_SECONDS = 1


class Badge:
    def __init__(self, session: "Callable[[], Session]") -> None:
        """`session` is first called by `refresh`, since the first prompt does not wait for one."""
        self._session = session
        self._mode = self._model = ""
        self._auto_due: float | None = None

    def refresh(self) -> None:
        from ...core.config import load_settings

        with suppress(MiniCursorError):  # A task reports a bad setting.
            session = self._session()
            self._model = load_settings(session.root, session.flags).chat_model
            self._mode = "auto" if self._auto_due else session.mode

    def row(self, width: int, *hints: str) -> str:
        if not self._mode:
            return fitted(hints, width)
        return fitted([f"{self._mode} mode", self._model, *hints, "Shift+Tab switches mode"], width)

    def next_mode(self) -> None:
        """`auto` waits for `commit`, so that a running task is not approved on the way to another mode."""
        from ...session import MODES

        self.refresh()
        if not self._mode:
            return
        modes: list[str] = [*MODES]
        self._mode = modes[(modes.index(self._mode) + 1) % len(modes)]
        self._auto_due = time.monotonic() + _AUTO_DELAY_SECONDS if self._mode == "auto" else None
        if not self._auto_due:
            self._session().switch_mode(self._mode)

    def commit(self, *, only_if_due: bool = False) -> None:
        if self._auto_due and not (only_if_due and time.monotonic() < self._auto_due):
            self._auto_due = None
            self._session().switch_mode("auto")
