"""Lets the tasks that would write to one workspace go one at a time."""

import threading
from collections import deque
from collections.abc import Callable

_LOOK_EVERY_SECONDS = 0.2


class Turns:
    """First come, first served. A task is named by its conversation."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._line: deque[str] = deque()
        self._still_parked: Callable[[], bool] | None = None

    def take(self, name: str, on_wait: Callable[[str], None], stop: threading.Event) -> bool:
        """Blocks until it is this one's turn. False if it was stopped first."""
        with self._changed:
            if self._is_first(name):
                return True
            on_wait(self._line[0])
            while not stop.is_set():
                self._changed.wait(_LOOK_EVERY_SECONDS)
                if self._is_first(name):
                    return True
            self.leave(name)
            return False

    def try_to_take(self, name: str) -> bool:
        with self._changed:
            if not (taken := self._is_first(name)):
                self.leave(name)
            return taken

    def park(self, name: str, still_parked: Callable[[], bool]) -> None:
        """Keep the turn at a question. It may be answered in a terminal, so those who wait keep looking."""
        with self._changed:
            if self._line and self._line[0] == name:
                self._still_parked = still_parked

    def leave(self, name: str) -> None:
        with self._changed:
            if self._line and self._line[0] == name:
                self._still_parked = None
            if name in self._line:
                self._line.remove(name)
            self._changed.notify_all()

    def _is_first(self, name: str) -> bool:
        if self._still_parked and self._line[0] != name and not self._still_parked():
            self.leave(self._line[0])
        if name not in self._line:
            self._line.append(name)
        if self._line[0] == name:
            self._still_parked = None
        return self._line[0] == name
