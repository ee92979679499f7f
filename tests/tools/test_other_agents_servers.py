"""MCP servers as other agents list them, and what a server says of its tools."""

import json

import pytest

from app.tools.mcp_servers import save_server
from app.tools.mcp_servers.files import saved_servers
from tests.support.script import call, run

LOCAL = {"command": "no-such-server", "args": ["-v"], "env": {"KEY": "${env:KEY}"}, "disabled": True}
OPENCODE = {"type": "local", "command": ["no-such-server", "-v"], "environment": {"KEY": "{env:KEY}"}}
ZED = {"args": ["-v"], "env": {"KEY": "${env:KEY}"}}


@pytest.mark.parametrize(
    "document",
    [
        {"mcp": {"s": OPENCODE | {"enabled": False}, "bare": {"enabled": True}}},
        {"mcp": {"servers": {"s": OPENCODE | {"disabled": True}, "bare": {}}}},
        {
            "context_servers": {
                "s": {"command": "no-such-server", "enabled": False, **ZED},
                "bare": {"settings": {}},
            }
        },
        {
            "context_servers": {
                "s": {"command": {"path": "no-such-server", **ZED}, "enabled": False},
                "bare": {},
            }
        },
    ],
)
def test_opencodes_and_zeds_servers_are_imported(project, invoke, document):
    text = f"// Mine\n{json.dumps({'theme': 'dark', **document}, indent=2)}"
    (project / "other.json").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    said = invoke("mcp-config", "import", "other.json").output
    assert saved_servers() == {"s": LOCAL}
    assert "Added s." in said and "bare is left out" in said


def test_opencodes_remote_server_is_imported(project, invoke, silent_url):
    entry = {
        "type": "remote",
        "url": silent_url,
        "headers": {"Authorization": "Bearer {env:T}"},
        "oauth": False,
    }
    (project / "opencode.json").write_text(json.dumps({"mcp": {"r": entry}}))
    invoke("mcp-config", "import", "opencode.json")
    assert saved_servers() == {"r": {"url": silent_url, "headers": {"Authorization": "Bearer ${env:T}"}}}


@pytest.mark.parametrize(("mode", "times"), [("all", 1), ("selective", 0)])
def test_a_servers_instructions_are_shown_once_if_its_tools_are(
    project, model, small, monkeypatch, mode, times
):
    monkeypatch.setenv("MINI_CURSOR_TOOL_MODE", mode)
    save_server("s", small.entry(INSTRUCTIONS="Add small numbers first."))
    model.replies(call("list_files"), "In a.py:1.")
    run("Where is x set?")
    assert [model.prompt("answer", each).count("Add small numbers first.") for each in (0, 1)] == [times] * 2
