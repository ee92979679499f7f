"""Every tool of an MCP server has a name of its own, and keeps its settings when the server is renamed."""

from dataclasses import replace

import pytest

from app.core.config import load_settings, save_settings
from app.core.errors import SetupError
from app.core.paths import servers_file
from app.core.scope import Scope, entered
from app.core.settings import Settings
from app.tools import catalog
from app.tools.added import added_tools
from app.tools.mcp_servers import remove_server, save_server, typed_server
from app.tools.mcp_servers.files import saved_servers
from app.tools.mcp_servers.naming import tool_names
from app.tools.server_renaming import drop_server, edit_server
from tests.support.files import write

DOWN = {"command": "run", "disabled": True}


def rename(root, old, new):
    edit_server(root, {}, old, replace(typed_server(old), name=new))


def sources_switched_off(root):
    return [tool.source for tool in catalog.list_tools(root) if not tool.enabled]


@pytest.mark.parametrize(
    "tools",
    [
        [("my-db", "get"), ("my_db", "get"), ("my db", "get")],
        [("数据", "get"), ("文件", "get")],
        [("a", "b_c"), ("a_b", "c"), ("a", "b-c")],
        [("a" + "x" * 70, "get"), ("b" + "x" * 70, "get")],
    ],
)
def test_names_that_would_collide_differ_and_fit_a_model_server(tools):
    servers = {server: [tool for owner, tool in tools if owner == server] for server, _ in tools}
    names = tool_names(servers, Settings()).values()
    assert len(set(names)) == len(tools)
    assert all(name.isascii() and name.replace("_", "").isalnum() and len(name) <= 64 for name in names)


def test_a_switch_follows_its_tool_while_a_like_named_server_comes_and_goes(workspace, small):
    for name in ("my-db", "other"):
        save_server(name, small.entry())
    catalog.set_enabled(workspace, {}, "other_add", False)
    rename(workspace, "other", "my_db")
    assert sources_switched_off(workspace) == ["my_db"]
    remove_server("my-db")
    assert sources_switched_off(workspace) == ["my_db"]


def test_a_rename_moves_only_that_servers_settings(workspace, small):
    for name in ("read", "read_more"):
        save_server(name, small.entry())
    off = ["read_file", "read_more_add"]
    save_settings(
        {"disabled_tools": [*off, "new_add"], "enabled_tools": "read_add", "read_only_tools": "read_add"}
    )
    rename(workspace, "read", "new")
    settings = load_settings(workspace)
    assert settings.enabled_tools == settings.read_only_tools == ("new_add",)
    assert list(settings.disabled_tools) == off


def test_a_server_that_is_down_keeps_its_switches_its_place_and_its_comments(workspace):
    text = '{"mcpServers": {"a": {"command": "run", /* why */ "disabled": true}, "z": {"command": "absent"}}}'
    write(servers_file().parent, {servers_file().name: text})
    save_settings({"disabled_tools": ["a_drop"]})
    rename(workspace, "a", "b")
    assert not load_settings(workspace).is_enabled("b_drop")
    assert list(saved_servers()) == ["b", "z"] and "/* why */" in servers_file().read_text()


def test_a_rename_that_would_escape_a_variables_switch_is_refused(workspace, monkeypatch):
    save_server("a", DOWN)
    monkeypatch.setenv("MINI_CURSOR_DISABLED_TOOLS", "a_drop")
    with pytest.raises(SetupError, match="MINI_CURSOR_DISABLED_TOOLS names tools of this server"):
        rename(workspace, "a", "b")
    assert saved_servers() == {"a": DOWN}


def read_only_sources(root):
    with entered(Scope(root)) as scope:
        tools = [tool for tool in added_tools(scope.settings) if "_wipe" in tool.name]
    assert tools
    return [tool.source for tool in tools if tool.effect == "reads"]


@pytest.mark.parametrize(
    "take_away",
    [
        lambda root: save_server("my-db", DOWN),
        lambda root: save_server("my-db", {"command": "no-such-program"}),
        lambda root: drop_server(root, {}, "my-db"),
        lambda root: rename(root, "my-db", "first"),
        lambda root: (save_server("my-db", DOWN), rename(root, "my-db", "first")),
    ],
)
def test_a_tool_never_gains_the_permission_of_a_like_named_one(workspace, small, take_away):
    for name in ("my-db", "my_db"):
        save_server(name, small.entry())
    assert read_only_sources(workspace) == []
    save_settings({"read_only_tools": ["my_db_wipe"]})
    assert read_only_sources(workspace) == ["my-db"]
    take_away(workspace)
    assert "my_db" not in read_only_sources(workspace)


def test_a_disabled_tool_stays_off_and_others_keep_their_names_while_a_server_is_down(workspace, small):
    for name, entry in {"my-db": DOWN, "my_db": small.entry(), "git": DOWN, "git_hub": small.entry()}.items():
        save_server(name, entry)
    save_settings({"disabled_tools": ["my_db_wipe"], "read_only_tools": ["git_hub_wipe"]})
    assert (sources_switched_off(workspace), read_only_sources(workspace)) == (["my_db"], ["git_hub"])
