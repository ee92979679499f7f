"""The settings on the page."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.core.config import load_settings, save_settings
from app.tools.mcp_servers import save_server
from app.tools.mcp_servers.files import saved_servers
from tests.support.files import write
from tests.web.browsing import button, expect

pytestmark = pytest.mark.slow
SERVER = "from mcp.server.mcpserver import MCPServer\n\nMCPServer('mine').run()\n"


@pytest.fixture
def settings(page):
    def open_at(tab="Model"):
        button(page, "Settings").click()
        button(page, tab).click()
        return page.locator("#settings-note")

    return open_at


def test_a_stored_key_is_replaced_or_removed_and_never_added_to(page, settings, server, project, silent_url):
    save_settings({"openai_base_url": silent_url, "openai_model": "m", "openai_api_key": "old-key"})
    note = settings()
    expect(page.locator("#settings")).to_contain_text("apply to every folder")
    page.get_by_label("Its key").press_sequentially("new-key")
    button(page, "Save").click()
    expect(note).to_have_text("Saved.")
    added_to = server.patch("/settings", json={"openai_api_key": "(hidden)more"})
    assert added_to.status_code == 400
    assert load_settings(project).openai_api_key.get_secret_value() == "new-key"
    page.get_by_label("Remove the stored key").check()
    button(page, "Save").click()
    expect(note).to_have_text("Saved.")
    assert load_settings(project).openai_api_key is None


def test_saved_goes_with_the_next_edit_and_edits_are_not_dropped_unasked(page, settings, project):
    note, window = settings(), page.get_by_label("Context window")
    window.fill("8192")
    button(page, "Save").click()
    expect(note).to_have_text("Saved.")
    window.fill("12")
    button(page, "Save").click()
    expect(page.locator("#settings-problem")).to_contain_text("context_window")
    expect(note).to_be_hidden()
    button(page, "Tools").click()
    page.keyboard.press("Escape")
    button(page, "Keep editing").click()
    expect(window).to_have_value("12")
    button(page, "Close").click()
    button(page, "Discard them").click()
    settings()
    expect(window).to_have_value("8192")


def test_many_switches_at_once_are_all_saved(page, settings, project):
    note = settings("Tools")
    expect(page.get_by_role("checkbox", name="delete_file")).to_be_visible()
    page.get_by_role("checkbox").evaluate_all(
        "boxes => [...boxes.slice(0, 8), boxes[0]].forEach(b => b.click())"
    )
    expect(note).to_have_text("Saved.")
    assert len(load_settings(project).disabled_tools) == 7


def test_changes_that_reach_the_server_at_once_are_all_kept(server, project):
    names = [tool["name"] for tool in server.get("/tools").json()][:7]
    entry = {"command": "absent", "disabled": True}
    requests = [("PATCH", f"/tools/{name}", {"enabled": False}) for name in names]
    with ThreadPoolExecutor(7) as pool:
        for batch in (requests, [("PUT", f"/mcp-servers/{name}", entry) for name in names]):
            replies = pool.map(lambda each: server.request(*each[:2], json=each[2]), batch)
            assert [reply.text for reply in replies] == [""] * 7
    assert sorted(load_settings(project).disabled_tools) == sorted(saved_servers()) == sorted(names)


def test_a_model_is_chosen_from_the_server_and_tried_before_it_is_saved(page, settings, model, project):
    model.models.append("granite3.3:2b")
    model.replies("Hello")
    note = settings()
    page.get_by_label("Choose from the server: Ollama model").select_option("granite3.3:2b")
    button(page, "Test the connection").click()
    expect(note).to_contain_text("granite3.3:2b answers on Ollama")
    assert load_settings(project).model == "qwen3:8b"
    page.get_by_role("textbox", name="Ollama model").fill("absent")
    button(page, "Test the connection").click()
    expect(page.locator("#settings-problem")).to_contain_text("absent")
    expect(note).to_be_hidden()


def test_a_server_with_a_relative_path_starts(page, settings, project):
    write(project, {"tools/my server.py": SERVER})
    settings("MCP servers")
    page.get_by_label("Name", exact=True).fill("mine")
    page.get_by_label("Command or address").fill(f'{sys.executable} "tools/my server.py"')
    button(page, "Add").dblclick()
    expect(page.locator(".entry")).to_contain_text("Connected")
    expect(page.locator("#settings-problem")).to_be_hidden()


def test_a_server_is_edited_with_its_keys_kept_and_a_double_click_only_asks_to_remove_one(page, settings):
    entry = {"command": "run", "args": ["--token", "hush-flag"], "env": {"KEY": "hush-env"}, "disabled": True}
    for name in ("one", "two", "three"):
        save_server(name, entry)
    note = settings("MCP servers")
    button(page, "Edit one").click()
    variables, target = page.get_by_label("Variables for a command"), page.get_by_label("Command or address")
    expect(variables).to_have_value("KEY=(hidden)")
    target.fill("other --token (hidden)")
    button(page, "Save").click()
    expect(page.locator("#settings-problem")).to_contain_text("Type the key again")
    target.fill("run --token (hidden)")
    variables.fill("KEY=(hidden)\r\n\nLEVEL = 2")
    page.get_by_label("Name", exact=True).fill("first")
    button(page, "Save").click()
    expect(note).to_have_text("Saved.")
    button(page, "Remove two").dblclick(delay=200)
    button(page, "Remove it").click()
    expect(note).to_have_text("Removed two.")
    assert saved_servers() == {"three": entry, "first": entry | {"env": {"KEY": "hush-env", "LEVEL": "2"}}}
