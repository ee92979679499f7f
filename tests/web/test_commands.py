"""`serve` and `web` as processes of their own."""

import signal
import socket
import subprocess
import sys
import webbrowser
from pathlib import Path
from queue import Queue

import pytest
from typer.testing import CliRunner

from app.frontends.cli.main import cli
from app.frontends.web import server as web_server
from tests.web.support import EDIT, PATIENCE, TOKEN, Client

pytestmark = pytest.mark.slow
MAIN = [sys.executable, str(Path(__file__).parents[2] / "main.py")]


def heed_ctrl_c():
    """A shell's background job, which the tests may be, ignores it and passes that on."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.fixture
def launch(project, model, monkeypatch):
    monkeypatch.delenv("HOST", raising=False)
    monkeypatch.setenv("PORT", "0")
    monkeypatch.setenv("MINI_CURSOR_TOKEN", TOKEN)
    started = []

    def start():
        command = [*MAIN, "serve"]
        started.append(subprocess.Popen(command, text=True, stdout=subprocess.PIPE, preexec_fn=heed_ctrl_c))
        address = started[-1].stdout.readline().split()[-1]
        assert address.startswith("http://127.0.0.1:") and TOKEN in started[-1].stdout.readline()
        return started[-1], Client(address)

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.mark.skipif(sys.platform == "win32", reason="sends signals")
def test_a_pending_approval_survives_a_kill_and_a_ctrl_c(launch, model, project):
    model.replies(*EDIT)
    process, client = launch()
    first = client.chat("set x to 2")
    question = first.until("approval")
    process.kill()
    process, client = launch()
    second = client.follow(first.conversation)
    assert second.until("approval") == question
    process.send_signal(signal.SIGINT)
    assert (second.rest(), process.wait(PATIENCE)) == ([], 130)
    process, client = launch()
    third = client.follow(first.conversation, first.last_id)
    assert client.answer(question, "yes").status_code == 202
    assert (third.rest()[-1]["status"], (project / "a.py").read_text()) == ("unchecked", "x = 2\n")


def test_web_hands_a_fresh_token_to_the_browser(project, monkeypatch):
    opened = Queue()
    monkeypatch.delenv("MINI_CURSOR_TOKEN", raising=False)
    monkeypatch.setattr(webbrowser, "open", opened.put)
    monkeypatch.setattr(web_server.Server, "run", lambda server, sockets: None)
    said = [CliRunner().invoke(cli, ["web", "--port", "0", "--host", ""]).stdout for _ in range(2)]
    tokens = {text.split("Token: ")[1].split()[0] for text in said}
    pages = [opened.get(timeout=PATIENCE) for _ in said]
    assert len(tokens) == 2 and {page.partition("/#token=")[2] for page in pages} == tokens
    assert "plain HTTP" not in said[0]


def test_a_server_that_cannot_start_says_why(project, monkeypatch):
    monkeypatch.delenv("HOST", raising=False)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        for arguments, variables, cause in [
            (["--port", port], {}, f"Port {port} is in use"),
            ([], {"PORT": "many"}, "PORT"),
            (["--port", port, "--workspace", "nowhere"], {}, "nowhere is not a folder"),
            (["--port", port], {"MINI_CURSOR_TOKEN": "short"}, "at least 16 characters"),
        ]:
            result = CliRunner().invoke(cli, ["serve", *arguments], env=variables)
            assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr
