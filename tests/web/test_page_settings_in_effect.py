"""Settings say what is in effect, and a bad config can be mended on the page."""

import pytest

from app.core.config import load_settings, save_settings
from app.core.paths import config_file
from app.tools.mcp_servers import save_server
from app.tools.mcp_servers.files import repository_servers
from tests.support.files import write
from tests.web.browsing import button, expect
from tests.web.test_page_settings import settings

__all__ = ["settings"]
pytestmark = pytest.mark.slow
KEY = "-".join(["stored", "key", "1234"])


def write_config(text):
    write(config_file().parent, {config_file().name: text})


def save(page):
    button(page, "Save").click()
    expect(page.locator("#settings-note")).to_have_text("Saved.")


def test_choosing_ollama_takes_effect_and_the_other_server_can_be_chosen_again(
    page, settings, model, project
):
    save_settings({"openai_base_url": f"{model.url}/v1", "openai_model": "big", "openai_api_key": KEY})
    before = load_settings(project)
    model.models.append("granite3.3:2b")
    settings()
    expect(page.locator(".in-use")).to_contain_text("big, on the OpenAI-compatible server")
    expect(page.get_by_role("textbox", name="Ollama model")).to_be_hidden()
    page.get_by_label("Model server").select_option("Ollama")
    page.get_by_label("Choose from the server: Ollama model").select_option("granite3.3:2b")
    save(page)
    expect(page.locator(".in-use")).to_contain_text("granite3.3:2b, on the Ollama server")
    assert load_settings(project).chat_model == "granite3.3:2b"
    page.reload()
    settings()
    page.get_by_label("Model server").select_option("OpenAI-compatible")
    save(page)
    assert load_settings(project) == before.model_copy(update={"model": "granite3.3:2b"})


def test_what_a_variable_or_the_folder_decides_is_named_and_locked(
    page, settings, project, monkeypatch, model
):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
    monkeypatch.setenv("OPENAI_MODEL", "big")
    monkeypatch.setenv("MINI_CURSOR_DISABLED_TOOLS", "grep")
    write(project, {".env": "OLLAMA_EMBED_MODEL=theirs\nMINI_CURSOR_THINKING=off\n"})
    write(project, {".mcp.json": '{"db": {"command": "theirs", "disabled": true}}', ".cursor/mcp.json": "{"})
    repository_servers(project).decide(True)
    save_server("db", {"command": "mine"})
    settings()
    expect(page.get_by_label("Set by OPENAI_MODEL and OPENAI_BASE_URL")).to_be_disabled()
    expect(page.get_by_label("Set by OLLAMA_EMBED_MODEL in .env")).to_have_value("theirs")
    expect(page.locator(".trouble")).to_contain_text("Ignoring MINI_CURSOR_THINKING")
    expect(page.locator(".trouble")).to_contain_text("mcp.json is not valid JSON")
    button(page, "Tools").click()
    expect(page.get_by_text("Set by MINI_CURSOR_DISABLED_TOOLS")).to_be_visible()
    expect(page.get_by_role("checkbox", name="delete_file")).to_be_disabled()
    button(page, "MCP servers").click()
    expect(page.locator(".entry", has_text="mine")).to_contain_text("from .mcp.json takes its place")


def test_the_test_names_a_missing_embedding_model(page, settings):
    note = settings()
    page.get_by_role("textbox", name="Embedding model").fill("absent")
    button(page, "Test the connection").click()
    expect(note).to_contain_text("The embedding model absent is not installed")
    expect(note).to_have_class("warn")


def test_the_models_are_listed_once_their_server_is_up(page, settings, model, monkeypatch, silent_url):
    monkeypatch.setenv("OLLAMA_HOST", silent_url)
    with page.expect_response("**/settings/models*"):
        button(page, "Settings").click()
    with page.expect_response("**/settings/models*"):
        button(page, "Test the connection").click()
    expect(page.locator("#settings-problem")).to_be_visible()
    monkeypatch.setenv("OLLAMA_HOST", model.url)
    expect(page.get_by_label("Choose from the server: Ollama model")).to_contain_text("qwen3:8b")


def test_bad_values_are_mended_in_the_form_or_commented_out(page, settings, project):
    write_config('context_window = 12\nmax_steps = -1\nmodle = "x"\nthinking = "off"\n')
    settings()
    expect(page.get_by_label("Context window")).to_have_value("12")
    expect(page.locator(".trouble")).to_contain_text("Unknown setting modle")
    page.get_by_label("Context window").fill("8192")
    save(page)
    expect(page.locator(".trouble")).not_to_contain_text("context_window")
    page.get_by_label("Test command").fill("make test")
    button(page, "Comment out lines 2 and 3").click()
    expect(page.locator(".in-use")).to_be_visible()
    expect(page.get_by_label("Test command")).to_have_value("make test")
    assert (load_settings(project).context_window, load_settings(project).thinking) == (8192, "off")


def test_a_config_that_is_not_toml_is_mended_from_any_tab_and_shows_no_key(page, settings):
    text = f'model = "mine"\nopenai_api_key = {KEY}\n'
    write_config(text)
    page.reload()
    settings("Tools")
    expect(page.locator(".trouble")).to_contain_text("is not valid TOML")
    assert KEY not in page.content()
    button(page, "Comment out line 2").click()
    expect(page.get_by_role("checkbox", name="delete_file")).to_be_checked()
    assert config_file().read_text() == text.replace("openai", "# openai")
