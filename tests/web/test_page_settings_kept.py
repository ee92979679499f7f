"""Settings lose nothing: not in a rename, a second tab or a removal."""

import pytest

from app.core.config import load_settings, save_settings
from app.tools.mcp_servers import save_server
from app.tools.mcp_servers.files import saved_servers
from tests.tools.conftest import small
from tests.web.browsing import button, expect
from tests.web.test_page_access import axe
from tests.web.test_page_settings import settings
from tests.web.test_page_settings_in_effect import KEY, save, write_config

__all__ = ["axe", "settings", "small"]
pytestmark = pytest.mark.slow
IDLE = {"command": "run", "env": {"KEY": KEY}, "disabled": True}


def switch(page, tool):
    return page.locator(".entry").filter(has=page.get_by_text(tool, exact=True)).get_by_role("checkbox")


def test_a_tool_stays_off_when_its_server_is_renamed(page, settings, small):
    save_server("old", small.entry())
    note = settings("Tools")
    switch(page, "old_add").uncheck()
    expect(note).to_have_text("Saved.")
    button(page, "MCP servers").click()
    button(page, "Edit old").click()
    expect(page.get_by_label("Name", exact=True)).to_have_value("old")
    page.get_by_label("Name", exact=True).fill("new")
    save(page)
    button(page, "Tools").click()
    expect(switch(page, "new_add")).not_to_be_checked()


def test_servers_with_like_names_have_a_switch_each(page, settings, small, project):
    for name in ("my-db", "my_db"):
        save_server(name, small.entry())
    note = settings("Tools")
    both = page.get_by_role("checkbox", name="my_db_add")
    expect(both).to_have_count(2)
    both.last.uncheck()
    expect(note).to_have_text("Saved.")
    assert load_settings(project).disabled_tools and load_settings(project).is_enabled("my_db_add")


def test_a_name_that_another_tab_took_is_refused_and_removing_asks(page, settings):
    note = settings("MCP servers")
    page.get_by_label("Name", exact=True).fill("db")
    page.get_by_label("Command or address").fill("second")
    save_server("db", IDLE)
    button(page, "Add").click()
    expect(page.locator("#settings-problem")).to_contain_text("a server called db already")
    button(page, "Remove db").click()
    expect(page.locator(".confirm")).to_contain_text("stored keys")
    page.keyboard.press("Enter")
    expect(button(page, "Remove db")).to_be_focused()
    assert saved_servers() == {"db": IDLE}
    button(page, "Remove db").click()
    button(page, "Remove it").click()
    expect(note).to_have_text("Removed db.")
    expect(page.get_by_label("Command or address")).to_have_value("second")
    assert saved_servers() == {}


def test_an_edit_to_a_server_keeps_what_another_tab_added(page, settings):
    save_server("db", IDLE)
    settings("MCP servers")
    button(page, "Edit db").click()
    expect(page.get_by_label("Command or address")).to_have_value("run")
    page.get_by_label("Command or address").fill("walk")
    button(page, "Tools").click()
    save_server("db", newer := IDLE | {"env": {"KEY": KEY, "LEVEL": "2"}})
    button(page, "MCP servers").click()
    save(page)
    assert saved_servers() == {"db": newer | {"command": "walk"}}


def test_a_value_that_another_tab_saved_is_shown_and_not_replaced_unseen(page, settings, project):
    settings()
    page.get_by_label("Test command").fill("mine")
    save_settings({"test_command": "theirs", "context_window": 4096})
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.get_by_label("Context window")).to_have_value("4096")
    button(page, "Save").click()
    expect(page.locator("#settings-problem")).to_contain_text(
        "Test command was changed elsewhere, to “theirs”"
    )
    assert load_settings(project).test_command == "theirs"
    save(page)
    assert (load_settings(project).test_command, load_settings(project).context_window) == ("mine", 4096)


def test_a_typed_key_is_not_saved_for_an_address_that_another_tab_chose(page, settings, project, silent_url):
    save_settings({"openai_base_url": f"{silent_url}/mine", "openai_model": "m"})
    settings()
    page.get_by_label("Its key").fill(KEY)
    save_settings({"openai_base_url": f"{silent_url}/theirs"})
    button(page, "Save").click()
    expect(page.locator("#settings-problem")).to_contain_text("address was changed elsewhere")
    save(page)
    assert load_settings(project).openai_base_url == f"{silent_url}/mine"


def test_an_ollama_model_is_not_saved_in_vain_after_another_tab_left_ollama(page, settings, project, model):
    settings()
    page.get_by_role("textbox", name="Ollama model").fill("mine")
    save_settings({"openai_base_url": f"{model.url}/v1", "openai_model": "theirs"})
    button(page, "Save").click()
    expect(page.locator("#settings-problem")).to_contain_text("Model server was changed elsewhere")
    save(page)
    assert load_settings(project).chat_model == "mine"


@pytest.mark.parametrize(("width", "height", "scheme"), [(360, 740, "light"), (740, 340, "dark")])
def test_a_phone_shows_long_names_and_every_state_readably(page, settings, small, axe, width, height, scheme):
    save_server(name := "the-warehouse-database-of-the-accounting-department-" + "x" * 40, small.entry())
    settings("Tools")
    page.set_viewport_size({"width": width, "height": height})
    page.emulate_media(color_scheme=scheme)
    page.evaluate(axe)

    def check(part):
        assert part.bounding_box()["width"] > 200
        assert page.locator("#panel").bounding_box()["height"] > height * 0.6
        assert page.evaluate("axe.run('#settings').then((all) => all.violations)") == []

    check(page.locator(".entry > div", has_text=name).first)
    button(page, "MCP servers").click()
    button(page, f"Remove {name}").click()
    check(page.locator(".entry > div").first)
    write_config("context_window = 12\n")
    button(page, "Model").click()
    check(page.get_by_label("Context window"))
