"""Finds out whether a test run reaches the changed code, or runs another copy of it."""

from __future__ import annotations

import importlib.util
import os
import sys
import sysconfig
import threading
from pathlib import Path
from types import FrameType
from typing import Any

MODULE = "<module>"
WATCHED_EVENTS = 3_000_000
"""Watching slows each call, so it ends after this many, or as soon as the answer is known."""
_NEW_PROCESS = {
    "subprocess.Popen",
    "os.system",
    "os.fork",
    "os.forkpty",
    "os.exec",
    "os.posix_spawn",
    "os.spawn",
}


class Reach:
    def __init__(self, changed: dict[str, list[str]]) -> None:
        """`changed` has each file's real path, with the names of its changed functions."""
        self._changed = changed
        self._functions = {name for names in changed.values() for name in names} - {MODULE}
        self._data = {Path(file).name for file in changed if not file.endswith(".py")}
        self._is_called = self._is_reached = self._is_blind = self._has_begun = False
        self._left = WATCHED_EVENTS
        sys.addaudithook(self._audit)

    def watch(self) -> None:
        """From the first test file on. Before that, only the runner and its plugins are at work."""
        self._has_begun = True
        # What was called outside any test, as while a module loaded, may serve them all.
        self._is_reached |= self._is_called
        if self._functions and not self._is_settled():
            self._is_blind |= sys.getprofile() not in (None, self._on_event)
            if not self._is_blind:
                threading.setprofile(self._on_event)
                sys.setprofile(self._on_event)

    def test_ended(self, outcome: str) -> None:
        """A call counts only if its test passed."""
        self._is_reached |= self._is_called and outcome == "passed"
        self._is_called = False

    def _is_settled(self) -> bool:
        return self._is_reached or self._is_blind

    def result(self, in_workers: bool) -> dict[str, Any]:
        """`reached` is None if another process, or a profiler in our place, may have seen more."""
        is_blind = self._is_blind or in_workers
        files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
        loaded = {os.path.realpath(file) for file in files if isinstance(file, str)}
        is_loaded = any(MODULE in names and file in loaded for file, names in self._changed.items())
        others = {file: _other_copy(Path(file)) for file in self._changed if file not in loaded}
        return {
            "reached": True if self._is_reached or is_loaded else None if is_blind else False,
            "copies": {file: copy for file, copy in others.items() if copy},
        }

    def _on_event(self, frame: FrameType, event: str, argument: Any) -> None:
        self._left -= 1
        if event == "call" and frame.f_code.co_name in self._functions:
            names = self._changed.get(os.path.realpath(frame.f_code.co_filename), ())
            self._is_called |= frame.f_code.co_name in names
        self._is_blind |= self._left < 0
        if self._is_called or self._is_settled():
            sys.setprofile(None)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _NEW_PROCESS:
            self._is_blind |= self._has_begun
        elif event in ("open", "sqlite3.connect") and isinstance(arguments[0], (str, os.PathLike)):
            file = os.fsdecode(arguments[0])
            if file.endswith(tuple(self._data)) and os.path.realpath(file) in self._changed:
                self._is_reached = True
            # A script that is run by its path leaves no module behind.
            self._is_blind |= file.endswith(".py") and MODULE in self._changed.get(file, ())


def _other_copy(file: Path) -> str | None:
    """Where the file's package is imported from, if that is somewhere else."""
    if file.suffix != ".py":
        return None
    top = file
    while (top.parent / "__init__.py").exists():
        top = top.parent
    try:
        spec = importlib.util.find_spec(top.stem)
    except (ImportError, ValueError):
        return None
    if spec is None or not spec.has_location or not spec.origin:
        return None
    origin = Path(spec.origin).resolve()
    found = origin.parent if origin.stem == "__init__" else origin
    is_standard = found.parent == Path(sysconfig.get_path("stdlib")).resolve()
    return (
        str(found) if found != top and not is_standard and (found / file.relative_to(top)).exists() else None
    )
