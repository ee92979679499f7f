import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from app.frontends.cli.main import cli
from tests.support.files import write

MAIN = [sys.executable, str(Path(__file__).parents[2] / "main.py")]


@pytest.fixture
def project(workspace, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_EMBED_SECONDS", "0")
    monkeypatch.setenv("MINI_CURSOR_STRATEGY", "tools")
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

    def launch(*arguments):
        opened.append(pexpect.spawn(MAIN[0], [*MAIN[1:], *arguments], encoding="utf-8", timeout=90))
        return opened[-1]

    yield launch
    for child in opened:
        child.close(force=True)
