"""Puts text on the user's clipboard."""

import base64
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress

from ...core.errors import SetupError

_TIMEOUT_SECONDS = 5


def copy(text: str) -> str:
    """Returns what to tell the user."""
    for command, encoding in _programs():
        if shutil.which(command[0]) and _has_copied(command, text.encode(encoding, errors="replace")):
            return "Copied the last answer."
    if not sys.stdout.isatty():
        raise SetupError("There is no clipboard here. Install wl-clipboard or xclip, or use a terminal.")
    sys.stdout.write(f"\x1b]52;c;{base64.b64encode(text.encode(errors='replace')).decode()}\x07")
    sys.stdout.flush()
    return "Sent the last answer to the terminal's clipboard (OSC 52)."


def _programs() -> Iterator[tuple[list[str], str]]:
    """The clipboard programs to try, each with the encoding that it reads."""
    if os.environ.get("WAYLAND_DISPLAY"):
        yield ["wl-copy"], "utf-8"
    if os.environ.get("DISPLAY"):
        yield ["xclip", "-selection", "clipboard"], "utf-8"
        yield ["xsel", "--clipboard", "--input"], "utf-8"
    if not os.environ.get("SSH_CONNECTION"):  # These would fill the clipboard of the far machine.
        yield ["pbcopy"], "utf-8"
        yield ["clip.exe"], "utf-16"


def _has_copied(command: list[str], data: bytes) -> bool:
    # xclip and wl-copy stay behind to serve the text, and would hold a pipe open.
    quiet = subprocess.DEVNULL
    with suppress(OSError, subprocess.SubprocessError):
        subprocess.run(command, input=data, stdout=quiet, stderr=quiet, timeout=_TIMEOUT_SECONDS, check=True)
        return True
    return False
