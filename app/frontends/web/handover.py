"""Hands the token to the user's browser and scripts, in private files: any user can read a command line."""

import html
import os
import shlex
import stat
import subprocess
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from ...core.paths import state_dir
from ...core.storage import write_private

_BROWSER_START_SECONDS = 120


def page_link(address: str, token: str) -> str:
    """Browsers send no fragment to a server, and the page takes it out of the address bar."""
    return f"{address}/#token={quote(token, safe='')}"


@contextmanager
def header_file(port: int, token: str) -> Iterator[Path]:
    """A file for `curl -H @FILE`, for as long as the server runs."""
    file = state_dir() / "serve" / f"{port}.header"
    write_private(file, f"Authorization: Bearer {token}\n".encode())
    try:
        yield file
    finally:
        file.unlink(missing_ok=True)


def curl_line(address: str, header: Path) -> str:
    words = ["curl", "-N", "--noproxy", "*", f"{address}/chat", "-H", f"@{header}"]
    words += ["-H", "Content-Type: application/json", "-d", '{"query": "What does this project do?"}']
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


@contextmanager
def opened_in_browser(port: int, link: str) -> Iterator[None]:
    """The browser is given a file that redirects to `link`."""
    # A browser from a snap, as on Ubuntu, can read neither /tmp nor a hidden folder.
    folder = Path.home() if (Path.home() / "snap").is_dir() else state_dir() / "serve"
    file = folder / f"mini-cursor-{port}.html"
    target = html.escape(link)
    page = f'<!doctype html><meta http-equiv="refresh" content="0;url={target}"><a href="{target}">Open</a>'
    write_private(file, page.encode())
    removal = threading.Timer(_BROWSER_START_SECONDS, file.unlink, kwargs={"missing_ok": True})
    removal.start()
    try:
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=(file.as_uri(),), daemon=True).start()
        yield
    finally:
        removal.cancel()
        file.unlink(missing_ok=True)


def prints_to_shared_log() -> bool:
    """Whether standard output is systemd's journal, or a file that other users may read."""
    try:
        output = os.fstat(sys.stdout.fileno())
    except OSError:
        return False
    if os.environ.get("JOURNAL_STREAM") == f"{output.st_dev}:{output.st_ino}":
        return True
    return stat.S_ISREG(output.st_mode) and bool(output.st_mode & (stat.S_IRGRP | stat.S_IROTH))
