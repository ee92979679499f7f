"""The chat's commands for tools, servers and settings, typed in a terminal."""

import shlex

import pytest

from app.core.config import load_settings
from app.tools.mcp_servers.files import saved_servers

pytestmark = pytest.mark.slow


def test_tools_are_switched_on_and_off(project, model, window):
    def enabled():
        return [name for name in ("grep", "read_file") if load_settings(project).is_enabled(name)]

    chat = window()
    assert "on grep" in chat.enter("/tools")
    assert "grep is disabled" in chat.enter("disable grep") and enabled() == ["read_file"]
    assert "off grep" in chat.enter("tools")
    assert "grep is enabled" in chat.enter("/enable grep") and enabled() == ["grep", "read_file"]
    assert "selective" in chat.enter("mode selective") and enabled() == ["grep"]
    assert "Every tool is disabled" in chat.enter("disable-all") and enabled() == []
    chat.enter("/mode all")
    assert enabled() == ["grep", "read_file"]
    chat.enter("disable grep")
    assert "Every tool is enabled" in chat.enter("/enable-all") and enabled() == ["grep", "read_file"]
    assert "read_file" in chat.enter("/disable read_fiel") and enabled() == ["grep", "read_file"]
    assert "takes all or selective" in chat.enter("/mode some")
    assert model.requests == []


def converse(chat, command, *turns):
    chat.child.send(f"{command}\r")
    for prompt, reply in turns:
        chat.child.expect_exact(prompt)
        chat.child.send(f"{reply}\r")
    chat.prompt()


def test_settings_and_servers_are_changed(project, model, window, small):
    chat, menu, entry = window(), "Enter to finish: ", small.entry()
    converse(chat, "config", (menu, "max_steps = 7"), (menu, ""))
    assert load_settings(project).max_steps == 7
    assert "No MCP server is set up" in chat.enter("servers")
    adding = [("Name: ", "mine"), ("address: ", shlex.join([entry["command"], *entry["args"]]))]
    converse(chat, "/mcp-config", (menu, "add"), *adding, ("or Enter: ", ""), (menu, ""))
    assert list(saved_servers()) == ["mine"]
    assert "mine: connected" in chat.enter("/servers") and "on mine_add" in chat.enter("/tools")
    assert model.requests == []


@pytest.mark.parametrize("word", ["quit", "/exit"])
def test_leaving(project, model, window, word):
    chat = window()
    chat.child.send(f"{word}\r")
    chat.child.read()
    assert (chat.child.wait(), model.requests) == (0, [])
