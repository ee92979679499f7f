"""Setup offers a llama.cpp or LM Studio server that is already running."""

import pytest

from app.core.config import load_settings, save_settings
from app.core.errors import SetupError
from tests.support.llama_server import LlamaServer


@pytest.fixture
def running(monkeypatch, silent_url):
    server = LlamaServer()
    server.fallback = "Hello."
    monkeypatch.setenv("MINI_CURSOR_LOCAL_SERVERS", f"{silent_url}/v1,{server.url}/v1")
    yield server
    server.close()


def test_llama_cpp_is_offered_before_any_download_and_saved(address, running, run_setup, workspace):
    output = run_setup("")
    assert f"1. local: served by llama.cpp at {running.url}/v1" in output
    assert "with a window of 8,192 tokens" in output
    settings = load_settings(workspace)
    assert (settings.chat_url, settings.chat_model) == (f"{running.url}/v1", "local")


def test_a_found_server_is_tried_with_no_key_and_replaces_the_last_one_whole(
    address, running, run_setup, workspace, monkeypatch, silent_url
):
    save_settings({"openai_base_url": silent_url, "openai_model": "m", "embed_base_url": silent_url})
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-program")
    assert "Warning: OPENAI_API_KEY in the environment" in run_setup(yes=True)
    assert "for-another-program" not in str(running.requests)
    assert load_settings(workspace).embed_base_url is None


def test_lm_studio_offers_its_loaded_model_first_and_its_embedder(
    address, lm_studio, run_setup, workspace, monkeypatch
):
    monkeypatch.setenv("MINI_CURSOR_LOCAL_SERVERS", f"{lm_studio.url}/v1")
    lm_studio.fallback = "Hello."
    assert "2. google/gemma-3-4b: served by LM Studio" in run_setup("1")
    settings = load_settings(workspace)
    assert (settings.chat_model, settings.embed_model) == ("qwen/qwen3-8b", "text-embedding-nomic")
    assert settings.embed_base_url == f"{lm_studio.url}/v1"


def test_a_server_that_is_still_loading_is_mentioned_and_not_offered(address, running, run_setup, capsys):
    running.loading = True
    with pytest.raises(SetupError, match="nobody to ask"):
        run_setup()
    output = capsys.readouterr().out
    assert "still loading" in output
    assert "served by" not in output


def test_another_program_on_that_port_is_not_offered(ollama, model, run_setup, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", ollama.url)
    monkeypatch.setenv("MINI_CURSOR_LOCAL_SERVERS", f"{model.url}/v1")
    assert "served by" not in run_setup("1", "y")


def test_a_running_mlx_lm_is_offered(model_over_http, run_setup, monkeypatch, silent_url):
    server = model_over_http
    listed = [{"id": "qwen3:8b", "object": "model", "created": 1}]
    server.pages, server.fallback = {"/v1/models": {"data": listed}, "/health": {"status": "ok"}}, "Hello."
    monkeypatch.setenv("OLLAMA_HOST", silent_url)
    monkeypatch.setenv("MINI_CURSOR_LOCAL_SERVERS", f"{server.url}/v1")
    output = run_setup("")
    assert "1. qwen3:8b: served by mlx-lm" in output and "a window of 32,768 tokens" in output
