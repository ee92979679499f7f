"""Commands with a user who works beside them, and the two ways in which their writes are found."""

import shlex
import subprocess
import sys
import threading
import time
import uuid

import pytest

from app.project.shell import tracing
from tests.support.files import write

needs_tracer = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can trace")


def untraced(monkeypatch):
    """As on macOS and Windows."""
    monkeypatch.setattr(tracing, "_sees_a_write", lambda sandbox: False)


def when_begun(root, action):
    """A command that, once it has begun, waits until another thread has carried out `action`."""
    begun, done = (root / "node_modules" / uuid.uuid4().hex for _ in range(2))
    begun.parent.mkdir(exist_ok=True)

    def user():
        while begun.parent.exists() and not begun.exists():
            time.sleep(0.01)
        if begun.exists():
            action()
            done.touch()

    threading.Thread(target=user, daemon=True).start()
    return f": > {shlex.quote(str(begun))}; until [ -e {shlex.quote(str(done))} ]; do sleep 0.01; done"


def until_the_user_has_saved(root, files):
    return when_begun(root, lambda: write(root, files))


def git(root, *words):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.invalid"]
    return subprocess.run(
        ["git", *identity, *words], cwd=root, capture_output=True, text=True, check=True
    ).stdout
