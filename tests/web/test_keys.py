"""A key goes only to the address that it was saved for."""

import pytest
from typer.testing import CliRunner

from app.core.config import load_settings, repository_settings, save_settings, trust_repository_settings
from app.frontends.cli.main import cli
from app.tools.mcp_servers import save_server
from app.tools.mcp_servers.files import saved_servers
from tests.support.files import write
from tests.support.model_server import Handler, ModelServer

KEY = "-".join(["stored", "key", "1234"])
PAIRS = [(f"{name}_api_key", f"{name}_base_url") for name in ("openai", "exa", "bocha")]


class Listening(Handler):
    def parse_request(self):
        is_parsed, owner = super().parse_request(), self.server.owner
        owner.heard.append(str(self.headers))
        if owner.moved_to:
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self._send({}, 307, headers={"Location": owner.moved_to + self.path})
        return is_parsed and not owner.moved_to


@pytest.fixture
def servers():
    """The server that the key is saved for, and another."""
    both = ModelServer(Listening), ModelServer(Listening)
    for each in both:
        each.heard, each.moved_to, each.fallback = [], None, "Hello."
    save_settings({"openai_base_url": f"{both[0].url}/v1", "openai_model": "qwen3:8b", "openai_api_key": KEY})
    yield both
    for each in both:
        each.close()


def got(server, key=KEY):
    assert server.heard
    return any(key in headers for headers in server.heard)


def key_in(project, name="openai_api_key"):
    key = getattr(load_settings(project), name)
    return key and key.get_secret_value()


def trusted_dotenv(project, text):
    write(project, {".env": text})
    trust_repository_settings(project, repository_settings(project).guarded, trusted=True)


@pytest.mark.slow
def test_typing_another_address_and_pressing_tab_sends_no_key(servers, page):
    own, other = servers
    with page.expect_response("**/settings/models*"):
        page.get_by_role("button", name="Settings", exact=True).click()
    page.get_by_label("OpenAI-compatible address").fill(f"{other.url}/v1")
    with page.expect_response("**/settings/models*"):
        page.keyboard.press("Tab")
    assert (got(own), got(other)) == (True, False)


@pytest.mark.slow
@pytest.mark.parametrize("is_exported", [False, True])
def test_an_address_that_is_tried_gets_only_a_key_typed_with_it(servers, server, monkeypatch, is_exported):
    _, other = servers
    if is_exported:
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
    shown = server.get("/settings").json()["values"]
    for path in ("/settings/models", "/settings/test"):
        for more in ({}, shown, {"openai_api_key": "typed-key"}):
            assert server.post(path, json=more | {"openai_base_url": f"{other.url}/v1"}).status_code == 200
    assert (got(other), got(other, "typed-key")) == (False, not is_exported)


@pytest.mark.slow
def test_a_saved_address_does_not_inherit_the_key_and_the_key_is_not_lost(servers, server, project):
    own, other = servers
    saved = server.patch("/settings", json={"openai_base_url": f"{other.url}/v1"}).json()
    assert saved["withheld"] == ["openai_api_key"]
    server.patch("/settings", json=saved["values"])
    assert server.chat("hi", task_type="analysis").until("done")["status"] == "answered" and not got(other)
    server.patch("/settings", json={"openai_base_url": f"{own.url}/v1/"})
    assert server.chat("hi", task_type="analysis").until("done")["status"] == "answered" and got(own)


@pytest.mark.slow
def test_no_key_follows_a_redirect_or_goes_to_the_embedding_server(servers, server, monkeypatch):
    own, other = servers
    monkeypatch.setenv("MINI_CURSOR_EMBED_BASE_URL", f"{other.url}/v1")
    CliRunner().invoke(cli, ["index"])
    assert other.heard
    own.moved_to = other.url
    save_server("mine", {"url": f"{own.url}/mcp", "headers": {"X-Key": KEY}})
    server.get("/mcp-servers")
    server.post("/settings/models", json={})
    server.chat("Where is x set?").rest()
    assert (got(own), got(other)) == (True, False)


@pytest.mark.parametrize(("key", "address"), PAIRS)
def test_a_key_stays_with_its_address_until_it_is_set_again(project, key, address):
    save_settings({address: "http://first.test/v1", key: KEY})
    save_settings({address: None})
    said = CliRunner().invoke(cli, ["config", "set", address, "http://second.test/v1"]).stdout
    assert key_in(project, key) is None and "is for another address" in said
    save_settings({key: "new-key"})
    assert key_in(project, key) == "new-key"


def test_a_key_that_is_saved_before_any_address_goes_to_the_first(project):
    save_settings({"openai_api_key": KEY})
    save_settings({"openai_base_url": "http://first.test/v1"})
    assert key_in(project) == KEY


def test_a_key_that_is_saved_for_an_exported_address_goes_to_no_other(project, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://first.test/v1")
    save_settings({"openai_api_key": KEY})
    assert key_in(project) == KEY
    monkeypatch.setenv("OPENAI_BASE_URL", "http://second.test/v1")
    assert key_in(project) is None
    save_settings({"openai_base_url": "http://third.test/v1", "openai_api_key": KEY})
    assert key_in(project) is None


@pytest.mark.parametrize("is_exported", [False, True])
def test_an_address_in_a_projects_dotenv_gets_only_the_projects_key(project, monkeypatch, is_exported):
    save_settings({"openai_base_url": "http://mine.test/v1", "openai_model": "m"})
    if is_exported:
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("EXA_API_KEY", KEY)
    else:
        save_settings({"openai_api_key": KEY, "exa_api_key": KEY})
    addresses = "OPENAI_BASE_URL=http://theirs.test/v1\nMINI_CURSOR_EXA_BASE_URL=http://theirs.test\n"
    trusted_dotenv(project, addresses)
    assert (key_in(project), key_in(project, "exa_api_key")) == (None, None)
    trusted_dotenv(project, f"{addresses}OPENAI_API_KEY=their-key")
    assert key_in(project) == "their-key"
    trusted_dotenv(project, "OPENAI_BASE_URL=http://mine.test/v1")
    assert key_in(project) == KEY


@pytest.mark.slow
def test_an_mcp_servers_hidden_values_do_not_move_to_another_address(server, silent_url):
    entries = {
        "remote": {"url": f"{silent_url}/a", "headers": {"X-Key": KEY}},
        "local": {"command": "bridge", "args": [f"{silent_url}/a"], "env": {"MY_KEY": KEY}},
    }
    for name, entry in entries.items():
        save_server(name, entry)
        form = server.get(f"/mcp-servers/{name}").json()
        assert server.patch(f"/mcp-servers/{name}", json=form).status_code == 204
        moved = server.patch(f"/mcp-servers/{name}", json=form | {"target": form["target"][:-1] + "b"})
        assert (moved.status_code, "Type them again" in moved.text) == (400, True)
    assert saved_servers() == entries
