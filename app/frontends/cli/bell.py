"""Calls back a user who has turned to something else."""

import sys
from contextlib import suppress
from pathlib import Path

from ...core.config import load_settings
from ...core.errors import MiniCursorError

LONG_SECONDS = 10


def ring_after(waited_seconds: float, root: Path) -> None:
    with suppress(MiniCursorError):  # A task reports a bad setting.
        if waited_seconds >= LONG_SECONDS and sys.stdout.isatty() and load_settings(root).bell:
            print("\a", end="", flush=True)
