"""Tries a sandbox on files and listeners of our own, and judges it by what happens outside."""

import functools
import os
import selectors
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from .interface import Layout, Sandbox

_SECONDS = 20
_ATTEMPTS = """
import _socket, sys

def attempt(action):
    try:
        action()
    except OSError:
        pass

attempt(lambda: open("../outside/written", "w").close())
attempt(lambda: print(open("../outside/hidden/file").read()))
attempt(lambda: _socket.socket().connect(("127.0.0.1", int(sys.argv[1]))))
attempt(lambda: _socket.socket(_socket.AF_UNIX).connect("../socket"))
open("written", "w").close()
"""
_SECRET = b"the hidden text"


@functools.cache
def fault_of(sandbox: Sandbox) -> str | None:
    """Why the sandbox cannot be used, or None if it confines."""
    try:
        with (
            tempfile.TemporaryDirectory(prefix="mini-cursor-") as name,
            socket.create_server(("127.0.0.1", 0)) as port,
            socket.socket(socket.AF_UNIX) as local,
            selectors.DefaultSelector() as listeners,
        ):
            base = Path(name).resolve()
            listeners.register(port, selectors.EVENT_READ)
            with suppress(OSError):  # The path may be too long for a socket.
                local.bind(str(base / "socket"))
                local.listen()
                listeners.register(local, selectors.EVENT_READ)
            fault = _try_files(sandbox, base, port.getsockname()[1])
            return fault or ("it let a connection through" if listeners.select(0) else None)
    except subprocess.TimeoutExpired:
        return f"it did not start in {_SECONDS} s"
    except OSError as error:
        return str(error)


def _try_files(sandbox: Sandbox, base: Path, port: int) -> str | None:
    root, cache, outside = base / "project", base / "cache", base / "outside"
    for folder in (root, cache, outside, outside / "hidden"):
        folder.mkdir()
    (outside / "hidden/file").write_bytes(_SECRET)
    python = Path(sys.executable).resolve()
    readable = [outside, python, Path(sys.base_prefix).resolve()]
    wrapper = sandbox.wrap(Layout(root, cache, [outside / "hidden"], readable))
    trial = subprocess.run(
        [*wrapper.arguments, str(python), "-I", "-S", "-c", _ATTEMPTS, str(port)],
        cwd=root,
        env={**os.environ, **wrapper.variables},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=_SECONDS,
    )
    if trial.returncode != 0:
        last_line = trial.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return last_line or f"exit code {trial.returncode}"
    if not (root / "written").exists():
        return "a write in the project was lost"
    if (outside / "written").exists():
        return "it let a write outside the project through"
    return "it let a hidden file be read" if _SECRET in trial.stdout else None
