"""`init`, `config` and `mcp-config`, by arguments and on a terminal."""

import io
import json
import re

import pytest

from app.core.config import load_settings
from app.core.paths import config_file, servers_file
from app.core.settings import Settings
from app.tools.mcp_servers import save_server, server_states
from app.tools.mcp_servers.files import saved_servers
from tests.support.files import is_private, write

pytestmark = pytest.mark.slow


def converse(child, *turns):
    """Answer each prompt in turn. Returns all that was on the screen."""
    pexpect = pytest.importorskip("pexpect")
    child.logfile_read = screen = io.StringIO()
    for prompt, reply in turns:
        child.expect_exact(prompt)
        child.sendline(reply)
    child.expect(pexpect.EOF)
    child.close()
    assert child.exitstatus == 0, screen.getvalue()
    return screen.getvalue()


def test_init_writes_the_defaults_once_and_prints_an_entry_that_works(project, terminal, invoke, small):
    screen = converse(terminal("init"))
    assert f"Wrote {config_file()}" in screen and is_private(config_file())
    text = config_file().read_text()
    assert re.findall(r"^# (\w+) =", text, re.M) == list(Settings.model_fields)
    before = load_settings(project)
    config_file().write_text(edited := re.sub(r"^# (\w+ = .)", r"\1", text, flags=re.M))
    assert load_settings(project) == before
    assert "Kept your" in invoke("init").stderr and config_file().read_text() == edited
    save_server("us", json.loads(screen[screen.index("{") :])["mcpServers"]["mini-cursor"])
    assert "us_search_code" in server_states(project.parent)[0].tools


def test_config_asks_on_a_terminal_and_never_shows_a_key(project, terminal):
    ask = "Enter to finish: "
    turns = [(ask, "max_step"), (ask, "max_steps"), ("max_steps: ", "0"), (ask, "max_steps = 7")]
    turns += [(ask, "EXA_API_KEY"), ("exa_api_key: ", "hush-1234"), (ask, "")]
    screen = converse(terminal("config"), *turns)
    assert "Use max_steps" in screen and "greater than 0" in screen and "hush" not in screen
    settings = load_settings(project)
    assert (settings.max_steps, settings.exa_api_key.get_secret_value()) == (7, "hush-1234")
    assert is_private(config_file())


def test_config_by_arguments_keeps_comments_and_types(project, invoke, monkeypatch):
    write(config_file().parent, {"config.toml": "# mine\nmax_steps = 3  # why\nmodle = 'typo'\n"})
    assert invoke("config", "unset", "modle").exit_code == 0
    prompt = 'Say "yes".\nUse \\ and é.'
    for arguments in (["max-steps", "9"], ["system_prompt", prompt], ["deny_commands=rm, git push"]):
        assert invoke("config", "set", *arguments).exit_code == 0
    invoke("config", "set", "openai_api_key", typed="hush-1234\n")
    invoke("config", "set", "openai_base_url", "http://me:hush@box/v1")
    assert config_file().read_text().startswith("# mine\nmax_steps = 9  # why\n")
    settings = load_settings(project)
    assert (settings.system_prompt, settings.deny_commands) == (prompt, ("rm", "git push"))
    assert invoke("config", "get", "OPENAI_API_KEY").stdout == "(hidden)\n"
    monkeypatch.setenv("OLLAMA_MODEL", "other")
    assert "OLLAMA_MODEL is set too" in invoke("config", "set", "model", "mine").stdout
    listing = invoke("config").stdout
    assert 'model = "other"  # from OLLAMA_MODEL' in listing and "hush" not in listing
    assert invoke("config", "path").stdout.strip() == str(config_file())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("config set max_steps many", "valid integer"),
        ("config set modell x", "Use model"),
        ("config set exa_api_key hush\u200b", "plain ASCII"),
        ("config set model", "No value"),
        ("config get", "get NAME"),
        ("mcp-config add a", "address, or --"),
        ("mcp-config add a ftp://box", "an address such as"),
        ("mcp-config add a --env hush -- run", "NAME=VALUE"),
        ("mcp-config add a --header A:b -- run", "takes only"),
        ("mcp-config remove a", "no MCP server a"),
        ("mcp-config import nowhere.json", "not a file"),
        ("mcp-config import a.py", "not valid JSON"),
        ("completion csh", "bash"),
    ],
)
def test_a_mistake_exits_2_with_its_cause_and_writes_nothing(project, invoke, arguments, cause):
    result = invoke(*arguments.split())
    assert (result.exit_code, cause in result.stderr, "hush" in result.output) == (2, True, False)
    assert not config_file().parent.exists()


def test_mcp_config_asks_on_a_terminal(project, terminal, small):
    entry, menu = small.entry(), "Enter to finish: "
    write(project, {".mcp.json": json.dumps({"mcpServers": {"repo": entry}})})
    adding = [("Name: ", "mine"), ("address: ", " ".join([entry["command"], *entry["args"]]))]
    adding += [("or Enter: ", "MY_TOKEN"), ("(not shown): ", "hush-1234"), ("or Enter: ", "")]
    turns = [
        (menu, "add"),
        *adding,
        (menu, "remove nobody"),
        (menu, "trust"),
        ("[yes/no] ", "yes"),
        (menu, ""),
    ]
    screen = converse(terminal("mcp-config"), *turns)
    assert "connected: mine_add" in screen and "no MCP server nobody" in screen and "hush" not in screen
    assert saved_servers()["mine"]["env"] == {"MY_TOKEN": "hush-1234"} and is_private(servers_file())
    assert [state.status for state in server_states(project)] == ["connected"] * 2


def test_adding_a_server_never_replaces_another_or_its_keys(project, invoke):
    first = ("mcp-config", "add", "db", "--env", "KEY=hush", "--", "no-such-program")
    assert [invoke(*first).exit_code for _ in range(2)] == [0, 0]
    refused = invoke("mcp-config", "add", "db", "--", "other")
    assert refused.exit_code and "a server called db already" in refused.output
    assert saved_servers() == {"db": {"command": "no-such-program", "env": {"KEY": "hush"}, "args": []}}


def test_mcp_config_by_arguments(project, invoke, small, silent_url):
    write(project, {"no-such-program": ""})
    invoke("mcp-config", "add", "local", "--env", "A=b=c", "--", "no-such-program", "-y", "a.py")
    invoke("mcp-config", "add", "far", f"{silent_url}/mcp?apiKey=hush-1", "--header", "X-Key: hush-2")
    assert saved_servers() == {
        "local": {"command": "no-such-program", "args": ["-y", str(project / "a.py")], "env": {"A": "b=c"}},
        "far": {"url": f"{silent_url}/mcp?apiKey=hush-1", "headers": {"X-Key": "hush-2"}},
    }
    write(project, {"cursor.json": json.dumps({"mcpServers": {"far": small.entry(), "new": small.entry()}})})
    assert "Added new.\nKept your own far." in invoke("mcp-config", "import", "cursor.json").stdout
    invoke("mcp-config", "remove", "local")
    listing = invoke("mcp-config").stdout
    assert "apiKey=(hidden)" in listing and "connected: new_add" in listing and "local (" not in listing
