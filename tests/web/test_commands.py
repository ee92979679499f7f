"""`serve` and `web` as processes of their own."""

import shutil
import signal
import socket
import subprocess
import sys
from contextlib import redirect_stdout
from itertools import takewhile
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest
from typer.testing import CliRunner

from app.frontends.cli.main import cli
from app.frontends.web import server as web_server
from tests.support.files import is_private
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

    def start(name="serve"):
        command = [*MAIN, name]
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


def lines_until_ready(process):
    return list(takewhile(lambda line: "Ctrl-C" not in line, process.stdout))


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_printed_curl_line_works_and_holds_no_token(launch, model, home, monkeypatch, silent_url):
    model.replies("It sets x.")
    process, client = launch()
    [line] = [each for each in lines_until_ready(process) if each.startswith("curl ")]
    monkeypatch.setenv("http_proxy", silent_url)
    ran = subprocess.run(line, shell=True, capture_output=True, text=True, timeout=PATIENCE)
    assert '"status": "answered"' in ran.stdout and TOKEN not in line
    header = home / f"state/serve/{client.base_url.port}.header"
    assert is_private(header)
    process.terminate()
    process.wait(PATIENCE)
    assert not any(TOKEN.encode() in file.read_bytes() for file in home.rglob("*") if file.is_file())


def test_a_log_that_others_can_read_gets_no_token(project, monkeypatch, tmp_path):
    monkeypatch.setattr(web_server.Server, "run", lambda server, sockets: None)
    monkeypatch.setenv("MINI_CURSOR_TOKEN", TOKEN)
    log = tmp_path / "serve.log"
    with log.open("w") as file, redirect_stdout(file):
        log.chmod(0o644)
        cli(["serve", "--port", "0", "--host", ""], standalone_mode=False)
    assert "The token is in" in log.read_text() and TOKEN not in log.read_text()


def test_each_start_has_a_new_token(project, monkeypatch):
    monkeypatch.delenv("MINI_CURSOR_TOKEN", raising=False)
    monkeypatch.setattr(web_server.Server, "run", lambda server, sockets: None)
    said = [CliRunner().invoke(cli, ["serve", "--port", "0", "--host", ""]).stdout for _ in range(2)]
    assert len({text.split("Token: ")[1].split()[0] for text in said}) == 2
    assert "plain HTTP" not in said[0]


def test_the_browser_gets_the_token_but_not_on_its_command_line(launch, browser, model, monkeypatch):
    from tests.web.browsing import ask, expect

    monkeypatch.setenv("BROWSER", "echo opened %s")
    process, client = launch("web")
    address = next(line for line in process.stdout if line.startswith("opened ")).split()[1]
    file = Path(url2pathname(urlsplit(address).path))
    assert TOKEN not in address and is_private(file)
    model.replies("Hello there.")
    with browser.new_context() as context:
        first, second = context.new_page(), context.new_page()
        first.goto(address)
        expect(first.get_by_text("What shall we work on?")).to_be_visible(timeout=PATIENCE * 1000)
        first.wait_for_url(f"{client.url}/?workspace=*")
        ask(first, "hi")
        first.reload()
        second.goto(first.url)
        for tab in (first, second):
            expect(tab.get_by_text("Hello there.")).to_be_visible()
        assert context.cookies() == [] and TOKEN not in first.url
    process.terminate()
    process.wait(PATIENCE)
    assert not file.exists()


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
