"""`mini-cursor mcp`, driven by the SDK's client, by hand, and by the MCP Inspector."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import mcp
import psutil
import pytest
from mcp_types import ElicitResult

from app.core.config import save_settings
from app.frontends.mcp.server import build_server
from tests.cli.conftest import MAIN
from tests.support.files import write
from tests.support.script import BUGGY, FIXED
from tests.tools.support import OFFLINE

pytestmark = pytest.mark.slow

READING = ("read_file", "list_files", "find_files", "grep", "search_code")
SHELL = "run_terminal_command"
FIX = {"path": "calc.py", "old_text": "a - b", "new_text": "a + b"}


@pytest.fixture(autouse=True)
def project(workspace):
    write(workspace, {"calc.py": BUGGY, ".env": "TOKEN=hidden\n"})


def talk(root, action, **options):
    async def session():
        async with mcp.Client(build_server(root, {}), **options) as client:
            return await action(client)

    return asyncio.run(session())


def use(root, name, arguments, **options):
    result = talk(root, lambda client: client.call_tool(name, arguments), **options)
    return result.is_error, "\n".join(part.text for part in result.content)


def listed(root):
    return {tool.name: tool for tool in talk(root, lambda client: client.list_tools()).tools}


def test_each_tool_has_its_schema_and_hints(workspace):
    tools = listed(workspace)
    assert set(tools) == set(OFFLINE)
    assert tools["replace_in_file"].input_schema["required"] == ["path"]
    for name, tool in tools.items():
        hints = tool.annotations
        assert (hints.read_only_hint, hints.destructive_hint) == (name in READING, name not in READING)


def test_a_disabled_tool_is_neither_listed_nor_run_and_web_search_needs_a_key(workspace, silent_url):
    save_settings({"disabled_tools": ["delete_file"], "exa_api_key": "some-key", "exa_base_url": silent_url})
    tools = listed(workspace)
    assert set(tools) == {*OFFLINE, "web_search"} - {"delete_file"}
    assert tools["web_search"].annotations.read_only_hint
    assert use(workspace, "delete_file", {"path": "calc.py"}) == (
        True,
        "Refused: The user has disabled delete_file.",
    )


def test_search_works_in_the_named_folder_with_no_model(workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    is_error, text = use(workspace, "search_code", {"query": "sum of a and b"})
    assert not is_error and text.startswith("calc.py:1-3")


def test_undo_takes_back_one_call_at_a_time(workspace, invoke):
    assert use(workspace, "replace_in_file", FIX) == (False, "Edited calc.py.")
    assert not use(workspace, SHELL, {"command": "echo '# end' >> calc.py"})[0]
    assert (workspace / "calc.py").read_text() == FIXED + "# end\n"
    for left in (FIXED, BUGGY):
        assert invoke("undo").exit_code == 0
        assert (workspace / "calc.py").read_text() == left


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("write_file", {"path": "../out.txt", "content": "x"}, "outside the workspace"),
        ("write_file", {"path": ".git/config", "content": "x"}, "version control"),
        ("write_file", {"path": "AGENTS.md", "content": "x"}, "cannot ask"),
        ("read_file", {"path": ".env"}, "may hold secrets"),
        ("read_file", {}, "path: field required"),
        ("replace_in_file", FIX | {"new_text": "a + ("}, "calc.py"),
        ("no_such_tool", {}, "There is no tool"),
        (SHELL, {"command": "rm calc.py"}, "destructive"),
        (SHELL, {"command": "echo x > AGENTS.md"}, "may change AGENTS.md"),
        (SHELL, {"command": "touch made"}, "deny rule `touch`"),
    ],
)
def test_a_refusal_is_an_error_with_its_cause(workspace, monkeypatch, name, arguments, cause):
    monkeypatch.setenv("MINI_CURSOR_DENY_COMMANDS", "touch")
    is_error, text = use(workspace, name, arguments)
    assert is_error and cause in text
    assert sorted(path.name for path in workspace.iterdir()) == [".env", "calc.py"]
    assert (workspace / "calc.py").read_text() == BUGGY
    assert not (workspace.parent / "out.txt").exists()


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize(
    ("answer", "is_run"),
    [
        (ElicitResult(action="accept", content={"allow": True}), True),
        (ElicitResult(action="accept", content={"allow": False}), False),
        (ElicitResult(action="decline"), False),
    ],
)
def test_a_destructive_command_is_put_to_the_person(workspace, mode, answer, is_run):
    asked = []

    async def person(context, params):
        asked.append(params.message)
        return answer

    is_error, _ = use(workspace, SHELL, {"command": "rm calc.py"}, mode=mode, elicitation_callback=person)
    assert len(asked) == 1 and "rm calc.py" in asked[0]
    assert (is_error, (workspace / "calc.py").exists()) == (not is_run, not is_run)


def test_a_notice_comes_with_the_result(workspace, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_SANDBOX", "off")
    _, text = use(workspace, SHELL, {"command": "echo hi"})
    assert text.startswith("hi\nExit code 0.\nNote: Commands run without a sandbox")


def test_cancelling_a_call_ends_its_command_and_the_server_goes_on(workspace):
    async def action(client):
        call = asyncio.create_task(client.call_tool(SHELL, {"command": "touch began; sleep 600"}))
        while not (workspace / "began").exists() and not call.done():
            await asyncio.sleep(0.02)
        call.cancel()
        # A write waits for the command, which holds the workspace's lock until it has ended.
        return await client.call_tool("replace_in_file", FIX)

    assert not talk(workspace, action, mode="legacy").is_error
    assert not [child for child in psutil.Process().children(recursive=True) if child.name() == "sleep"]


def test_it_does_not_serve_a_home_folder_unasked(workspace, invoke, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: workspace)
    result = invoke("mcp")
    assert result.exit_code == 2 and "-C FOLDER" in result.stderr


NOISY = """
import os, sys
sys.path.insert(0, sys.argv.pop(1))
from app.frontends.cli.main import main
from app.project.workspace import Workspace

def noisy(workspace, path, read=Workspace.read_for_model):
    print("noise from print")
    os.write(1, b"noise from C")
    return read(workspace, path)

Workspace.read_for_model = noisy
main()
"""


def test_stdout_stays_protocol_when_a_tool_prints(workspace):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    read = {"name": "read_file", "arguments": {"path": "calc.py"}}
    command = [sys.executable, "-c", NOISY, str(Path(MAIN[1]).parent), "mcp"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline()) if "id" in message else None

        assert send(id=1, method="initialize", params=hello)["result"]["serverInfo"]["name"] == "mini-cursor"
        send(method="notifications/initialized")
        assert "return a - b" in send(id=2, method="tools/call", params=read)["result"]["content"][0]["text"]
        rest, errors = server.communicate()
    assert (rest, server.returncode) == ("", 0)
    assert "noise from print" in errors and "noise from C" in errors


@pytest.mark.skipif(not shutil.which("mcp-inspector"), reason="needs @modelcontextprotocol/inspector")
def test_the_inspector_calls_a_tool(workspace):
    ours = [name for name in os.environ if name.startswith(("MINI_CURSOR_", "OLLAMA_"))]
    command = [
        "mcp-inspector",
        "--cli",
        *MAIN,
        "mcp",
        *(part for name in ours for part in ("-e", f"{name}={os.environ[name]}")),
    ]
    command += ["--method", "tools/call", "--tool-name", "replace_in_file", "--tool-arg"]
    command += [f"{name}={value}" for name, value in FIX.items()]
    result = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["content"][0]["text"] == "Edited calc.py."
    assert (workspace / "calc.py").read_text() == FIXED
