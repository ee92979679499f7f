"""The same work through the terminal, the HTTP API and ACP."""

import asyncio
import shlex
import sys

import pytest
from typer.testing import CliRunner

from app.core.paths import config_file
from app.frontends.cli.main import cli
from tests.acp.editor import editor
from tests.cli.conftest import terminal, window  # noqa: F401
from tests.days_work.test_background import eventually
from tests.support.files import write
from tests.support.script import ACCEPT, DONE, call, plan, replace, shell
from tests.web.support import Held, Served

pytestmark = pytest.mark.slow
STAY = shlex.join([sys.executable, "-c", "import time; print('up'); time.sleep(600)"]) + " &"
READ = call("read_file", path="a.py")


@pytest.fixture
def anyio_backend():
    return "asyncio"


def test_in_a_terminal_enter_steers_tab_queues_and_a_draft_is_kept(project, model, window):  # noqa: F811
    held = Held(READ)
    model.replies(held, "First answer.", "Second answer.")
    screen = window()
    screen.child.send("Where is x set?\r")
    assert held.reached.wait(60)
    for keys, said in (
        ("only in a.py\r", "next step: only in a.py"),
        ("Where is y sett\x7f?\t", "After this task: Where is y set?"),
        ("yes\r", "answers none"),
        ("half a thought", "> half a thought"),
    ):
        screen.child.send(keys)
        screen.see(said)
    held.release.set()
    assert "Second answer." in screen.prompt()
    screen.see("> half a thought")
    assert "only in a.py" in model.prompt("answer", 1) and "Where is y set?" in model.prompt("answer", 2)


def test_the_chat_has_the_commands(project, model):
    write(config_file().parent, {"commands/bump.md": "set $ARGUMENTS to 2"})
    model.replies(plan("a.py"), shell(STAY), replace("a.py", "1", "2"), DONE, ACCEPT)
    lines = ["!echo private", "/run echo shown", "/bump x", "/ps 1", "/stop 1", "/rewind", "/undo a.py"]
    output = CliRunner().invoke(cli, ["--yes"], input="\n".join(lines)).output
    assert "shown" in model.prompt("plan") and "private" not in model.prompt("plan")
    wanted = ["> /ps 1\nup", ": stopped", "1. /bump x", "Restored: a.py"]
    assert [each for each in wanted if each not in output] == []


def test_run_reads_a_pipe_only_when_asked(project, model):
    model.replies("One.", "Two.")
    for more in (["--stdin"], []):
        CliRunner().invoke(cli, ["run", *more, "What is this error?"], input="\x1b[31mboom\x1b[0m\r\n")
    assert ["\nboom\n" in model.prompt("answer", index) for index in range(2)] == [True, False]
    assert "2>&1" in CliRunner().invoke(cli, ["run", "--stdin", "fix this"], input="").output


def test_the_api_has_them(project, model):
    held, server = Held(shell(STAY)), Served(project)
    model.replies(plan("a.py"), held, replace("a.py", "1", "2"), DONE, ACCEPT, "In b.py:1.")
    stream = server.chat("set x to 2")
    one = f"/conversations/{stream.conversation}"
    server.answer(stream.until("approval"), "yes")
    assert held.reached.wait(60)
    server.post(f"{one}/steer", json={"text": "be brief"})
    assert server.post(f"{one}/queue", json={"text": "Where is y set?"}).json() == [
        "be brief",
        "Where is y set?",
    ]
    held.release.set()
    server.answer(stream.until("approval"), "yes")
    stream.until("done")
    assert eventually(lambda: model.at("answer") and server.state(stream.conversation) == "idle")
    assert "be brief" in model.prompt("edit", 1)
    assert server.get(f"{one}/processes/1").json() == {"output": "up\n"}
    server.delete(f"{one}/processes/1")
    assert server.get(f"{one}/processes").json()[0]["state"] == "stopped"
    assert "hello" in server.post(f"{one}/run", json={"command": "echo hello"}).json()["output"]
    assert server.post(f"{one}/runs/{stream.events[0]['run_id']}/rewind").json()["files"] == ["a.py"]
    assert server.post("/redo").json()["moved_conversation"]
    assert server.post("/undo", params={"path": "a.py"}).json()["files"] == ["a.py"]
    server.stop()


@pytest.mark.anyio
async def test_an_editor_has_them(project, model):
    write(config_file().parent, {"commands/where.md": "Where is $ARGUMENTS set?"})
    held = Held(READ)
    model.replies(held, "First answer.", "Second answer.")
    async with editor(folder=project) as zed:
        await zed.say("/run echo shown")
        turn = asyncio.create_task(zed.say("/where x"))
        await asyncio.to_thread(held.reached.wait, 60)
        await zed.say("/steer only in a.py")
        await zed.say("/queue Where is y set?")
        held.release.set()
        assert await turn == ("end_turn", "answered")
        await zed.say("/rewind 2")
    assert "shown" in model.prompt("answer") and "only in a.py" in model.prompt("answer", 1)
    assert "Second answer." in zed.text() and "went back" in zed.text()
    assert "where" in [each.name for each in zed.of("available_commands_update")[0].available_commands]
