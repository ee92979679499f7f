"""Dev servers and watchers."""

import os
import shlex
import socket
import subprocess
import sys
import time

import psutil
import pytest

from app.core.errors import ToolError
from app.core.settings import Settings
from app.project.shell import background
from tests.support.files import write
from tests.support.script import ACCEPT, DONE, call, plan, replace, run, shell

pytestmark = pytest.mark.slow

PYTHON = shlex.quote(sys.executable)
APP = """\
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer


class Page(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(500)
        self.end_headers()


server = HTTPServer(("127.0.0.1", int(sys.argv[1])), Page)
print("listening")
server.serve_forever()
"""
GET = """\
import sys
from http.client import HTTPConnection

connection = HTTPConnection("127.0.0.1", int(sys.argv[1]))
connection.request("GET", "/")
print("status", connection.getresponse().status)
"""
LEAVER = "import os, time\nif os.fork() == 0:\n    os.setsid()\nprint('up')\ntime.sleep(600)\n"


@pytest.fixture(params=["auto", "off"])
def sandbox(request, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_SANDBOX", request.param)
    return request.param


def running(script):
    return [each for each in psutil.process_iter(["cmdline"]) if str(script) in (each.info["cmdline"] or ())]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def test_a_server_is_started_called_fixed_and_called_again(project, model, session, sandbox):
    write(project, {"web.py": APP, "get.py": GET})
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    start, get = shell(f"{PYTHON} web.py {port} &"), shell(f"{PYTHON} get.py {port}")
    heard = call("process", id=1, wait_for="GET /")
    model.replies(
        plan("web.py"), start, get, heard, replace("web.py", "500", "200"), start, get, DONE, ACCEPT
    )
    done = session.send("Start the server, call it, fix the 500, and check again", "debugging")
    assert done.changed_files == ["web.py"], done.summary
    results = [event.content for event in session.events if event.type == "tool_result"]
    assert results[0] == f"listening\nBackground process 1: running at http://localhost:{port}."
    assert ("status 500" in results[1], "status 200" in results[-1]) == (True, True)
    assert '"GET / HTTP/1.1" 500' in results[2] and "listening" not in results[2]
    [process] = session.processes()
    session.close()
    assert process.state == "stopped"


def test_starting_one_is_asked_about_like_any_command(project, model):
    model.replies(plan("a.py"), shell(f"{PYTHON} a.py &"), replace("a.py", "1", "2"), DONE, ACCEPT)
    ran = run("set x to 2", "yes", "no")
    assert (ran.kinds, "Background" in ran.text("tool_result")) == (["plan", "command"], False)


def test_with_no_conversation_it_ends_with_the_run(project, model):
    write(project, {"stay.py": LEAVER})
    command = f"{PYTHON} {project / 'stay.py'} &"
    model.replies(plan(commands=[command]), shell(command), DONE)
    assert "up\nBackground process 1: running" in run("Start the watcher", task_type="editing").text(
        "tool_result"
    )
    assert running(project / "stay.py") == []


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_none_outlives_kill_9(project, sandbox):
    write(project, {"stay.py": LEAVER})
    owner = (
        "import sys; from pathlib import Path; from app.core.settings import Settings\n"
        "from app.project.shell.background import Background\n"
        "Background('c').start(sys.argv[1], Path.cwd(), Settings(sandbox=sys.argv[2])).wait_for('up', 60)\n"
        "print(flush=True); input()"
    )
    command = [sys.executable, "-c", owner, f"{PYTHON} {project / 'stay.py'}", sandbox]
    variables = os.environ | {"PYTHONPATH": str(background.Path(background.__file__).parents[3])}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables) as process:
        process.stdout.readline()
        assert len(running(project / "stay.py")) >= 2
        process.kill()
    assert eventually(lambda: not running(project / "stay.py"))


def test_output_is_bounded_and_an_end_is_told(project):
    processes = background.Background("chat")
    process = processes.start(
        f"{PYTHON} -c \"print('line\\n' * 500000, 'last'); exit(3)\"", project, Settings()
    )
    assert not process.wait_for("never", 60)
    text = process.output(only_new=True)
    assert text.startswith("(earlier output left out)") and "last" in text and len(text) < 7000
    assert (process.state, process.output(only_new=True)) == ("ended with exit code 3", "")
    with pytest.raises(ToolError, match=r"no background process 7\. There are: 1"):
        processes.process(7)
    processes.close()


def test_waiting_again_and_again_for_a_silent_build_is_no_circle(workspace, model, monkeypatch):
    monkeypatch.setattr("app.tools.shell.WAIT_SECONDS", 1.1)
    waits = [call("process", id=1, wait_for="built")] * 5
    model.replies(plan(commands=["sleep 60 &"]), shell("sleep 60 &"), *waits, "It is still building.")
    assert run("Build it").text("message") == "It is still building."
