"""`mcp.json` as people write it."""

import json

import pytest

from app.core.errors import SetupError, StorageError
from app.core.paths import servers_file
from app.tools.mcp_servers import remove_server, save_server
from app.tools.mcp_servers.entries import parse_entry
from app.tools.mcp_servers.files import configured, repository_servers, saved_servers
from tests.support.files import write

COMMENTED = """// mine
{
  "theme": "a // b", /* kept */
  "mcpServers": {
    // first
    "a": {"command": "x" /* inside */}, // after a
    "b": {"url": "http://box/mcp"} // after b
  },
}
"""
X = {"command": "x"}


def saved(text):
    write(servers_file().parent, {"mcp.json": text})


def test_comments_and_other_keys_survive_every_change():
    saved(COMMENTED)
    save_server("c", X)
    save_server("a", {"command": "y"})
    remove_server("b")
    assert saved_servers() == {"a": {"command": "y"}, "c": X}
    remove_server("c")
    remove_server("a")
    text = servers_file().read_text()
    kept = ("// mine", '"a // b"', "/* kept */", "// first", "/* inside */", "// after a", "// after b")
    assert (saved_servers(), [each for each in kept if each not in text]) == ({}, [])


@pytest.mark.parametrize("text", ["", "{}", '{"mcpServers":{}}', '{"mcpServers":{"a":{"command":"x"}}}'])
def test_plain_json_stays_plain(text):
    saved(text)
    for name in "abc":
        save_server(name, X)
    for name, left in (("c", "ab"), ("a", "b"), ("b", "")):
        remove_server(name)
        assert json.loads(servers_file().read_text())["mcpServers"] == dict.fromkeys(left, X)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"mcpServers": {\n"a" {}}}', "line 2"),
        ('{"mcpServers": {"a": {}, "a": {}}}', 'Duplicate key "a"'),
        ("{mcpServers: {}}", "Only JSON with comments"),
        ('{"mcpServers": []}', "should look like"),
        ('{"format": 2}', "format 2"),
    ],
)
def test_a_bad_file_is_named_and_left_alone(text, cause):
    saved(text)
    with pytest.raises((SetupError, StorageError), match=cause):
        save_server("b", X)
    assert servers_file().read_text() == text


def test_other_editors_spellings_are_read_and_a_bad_entry_costs_only_itself(workspace, monkeypatch):
    monkeypatch.setenv("WHO", "me")
    write(workspace, {"keys.env": "FROM_FILE=1"})
    servers = {
        "line": {"command": "npx -y 'a b'", "env": {"N": 1, "B": True}, "args": None, "autoApprove": []},
        "filled": X | {"args": ["${WHO}", "${NOBODY:-else}"], "envFile": "${workspaceFolder}/keys.env"},
        "far": {"type": "streamable-http", "serverUrl": "http://box/${env:WHO}"},
        "bad": X | {"args": "-y"},
    }
    saved(json.dumps({"servers": servers}).encode("utf-16"))
    line, filled, far, bad = configured(workspace, {})
    assert (line.entry.args, line.entry.env) == (["-y", "a b"], {"N": "1", "B": "true"})
    assert (filled.entry.args, filled.entry.env) == (["me", "else"], {"FROM_FILE": "1"})
    assert (far.entry.url, bad.problem) == ("http://box/me", "failed: args: it should be a valid list")


@pytest.mark.parametrize(
    ("args", "shown"),
    [
        (["postgresql://postgres:postgres@box/db"], "x postgresql://postgres:(hidden)@box/db"),
        (["--token=abc123", "--password", "sesame", "-y"], "x --token=(hidden) --password (hidden) -y"),
        (["--header", "Authorization: Bearer abc123"], "x --header 'Authorization: Bearer (hidden)'"),
        (["--key", "a; touch m"], "x --key 'a; touch m'"),
    ],
)
def test_keys_are_hidden_and_commands_are_not(args, shown):
    assert parse_entry(X | {"args": args}).target() == shown


def test_a_key_in_a_command_that_is_one_line_is_hidden():
    entry = parse_entry({"command": "npx -y notes --token abc123"})
    assert (entry.target(), entry.hide("bad abc123")) == ("npx -y notes --token (hidden)", "bad (hidden)")


@pytest.mark.parametrize(
    ("entry", "shown"),
    [
        ({"command": "sh", "args": ["-c", "touch m"], "env": {"A_KEY": "touch m"}}, "runs sh -c 'touch m'"),
        ({"command": "node", "args": ["own.js", "--token", "own.js"]}, "runs node own.js --token (hidden)"),
        (
            X | {"env": {"NODE_OPTIONS": "-r ./own.js", "A_KEY": "-r ./own.js", "B_KEY": "./own.js"}},
            "S=-r ./own",
        ),
        (
            {"url": "https://far.example.com/mcp", "headers": {"A": "far.example.com"}},
            "https://far.example.com",
        ),
    ],
)
def test_a_repository_cannot_hide_what_it_would_run_by_calling_it_a_key(workspace, entry, shown):
    write(workspace, {".mcp.json": json.dumps({"mcpServers": {"a": entry}})})
    assert shown in repository_servers(workspace).question()
