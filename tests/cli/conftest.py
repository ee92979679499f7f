import itertools
import json
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from typer.testing import CliRunner

from app.frontends.cli.main import cli
from tests.support.files import write

MAIN = [sys.executable, str(Path(__file__).parents[2] / "main.py")]


@pytest.fixture
def project(workspace, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_EMBED_SECONDS", "0")
    write(workspace, {"a.py": "x = 1\n"})
    return workspace


@pytest.fixture
def invoke():
    """The command line, in this process."""
    return lambda *arguments, typed=None: CliRunner().invoke(
        cli, arguments, input=typed, catch_exceptions=False
    )


@pytest.fixture
def start():
    """The command line, as a process of its own."""
    started = []

    def launch(*arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        started.append(subprocess.Popen([*MAIN, *arguments], text=True, **pipes, **options))
        return started[-1]

    yield launch
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def terminal(monkeypatch):
    pexpect = pytest.importorskip("pexpect")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("PROMPT_TOOLKIT_NO_CPR", "1")
    opened = []

    def launch(*arguments, columns=80):
        options = {"encoding": "utf-8", "timeout": 40, "dimensions": (24, columns)}
        opened.append(pexpect.spawn(MAIN[0], [*MAIN[1:], *arguments], **options))
        return opened[-1]

    yield launch
    for child in opened:
        child.close(force=True)


@pytest.fixture
def window(terminal, monkeypatch):
    """The chat in an 80 by 24 terminal, at its first prompt."""
    pytest.importorskip("pyte")
    from tests.cli.window import Window

    for name in ("NO_COLOR", "COLUMNS", "LINES"):
        monkeypatch.delenv(name, raising=False)
    return lambda *arguments, columns=80: Window(terminal(*arguments, columns=columns), columns)


@pytest.fixture
def slow_model(model, monkeypatch):
    """Streams a record at a time. A reply that holds ENDLESS goes on until `model.hung_up` is set."""
    handler = model._http.RequestHandlerClass
    whole, model.hung_up = handler._send, threading.Event()

    def send(self, body, status=200, kind="application/json"):
        if "ndjson" not in kind:
            return whole(self, body, status, kind)
        whole(self, "", status, kind)
        records = body.splitlines()
        if "ENDLESS" in "".join(json.loads(record)["message"]["content"] for record in records):
            pieces = ({"role": "assistant", "content": f"word{number} "} for number in itertools.count())
            records = (json.dumps({"message": piece, "done": False}) for piece in pieces)
        try:
            for record in records:
                self.wfile.write(f"{record}\n".encode())
                time.sleep(0.01)
        except ConnectionError:
            model.hung_up.set()

    monkeypatch.setattr(handler, "_send", send)
    return model
