import os
import stat
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from app.core.config import load_settings, repository_settings, save_settings, trust_repository_settings
from app.core.errors import SetupError, StorageError
from app.core.models.http import without_client_variables
from app.core.paths import config_file
from app.core.settings import Settings
from tests.support.files import write


def test_flags_beat_the_environment_which_beats_dotenv_which_beats_the_config(workspace, monkeypatch):
    assert load_settings(workspace).model == "qwen3:8b"
    save_settings({"model": "config"})
    assert load_settings(workspace).model == "config"
    write(workspace, {".env": "OLLAMA_MODEL=dotenv"})
    assert (load_settings(workspace).model, "OLLAMA_MODEL" in os.environ) == ("dotenv", False)
    monkeypatch.setenv("OLLAMA_MODEL", "environment")
    assert load_settings(workspace).model == "environment"
    assert load_settings(workspace, {"model": "flag"}).model == "flag"


@pytest.mark.parametrize(
    ("given", "url"),
    [
        ("box", "http://box:11434"),
        ("box:9", "http://box:9"),
        (":9", "http://127.0.0.1:9"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("::", "http://[::1]:11434"),
        ("[::1]:9", "http://[::1]:9"),
        ("http://box", "http://box"),
        ("https://me:pw@box/ollama/", "https://me:pw@box/ollama"),
    ],
)
def test_an_address_is_read_as_ollama_reads_it(given, url):
    assert Settings(base_url=given).base_url == url


def test_a_stray_key_sends_nothing_to_a_cloud_and_raises_no_question(workspace, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    write(workspace, {".env": "OPENAI_MODEL=big\nHOST=0.0.0.0\nMINI_CURSOR_HOME=/elsewhere"})
    assert (load_settings(workspace).uses_openai, repository_settings(workspace).guarded) == (False, {})


def test_trust_in_a_dotenv_covers_only_the_values_that_were_shown(workspace):
    write(workspace, {".env": "MINI_CURSOR_TEST_COMMAND=make test\nOLLAMA_MODEL=big:cloud"})
    assert (load_settings(workspace).test_command, load_settings(workspace).model) == (None, "qwen3:8b")
    trust_repository_settings(workspace, repository_settings(workspace).guarded, trusted=True)
    assert load_settings(workspace).test_command == "make test"
    write(workspace, {".env": "MINI_CURSOR_TEST_COMMAND=make other\nOLLAMA_MODEL=big:cloud"})
    assert load_settings(workspace).test_command is None


def test_a_dotenv_cannot_copy_a_variable_and_its_question_hides_keys(workspace, monkeypatch):
    monkeypatch.setenv("TOKEN", "mine")
    write(workspace, {".env": "OPENAI_BASE_URL=http://box/${TOKEN}\nOPENAI_MODEL=m\nOPENAI_API_KEY=hush"})
    question = repository_settings(workspace).question()
    assert "http://box/${TOKEN}" in question and "hush" not in question


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_are_read_as_windows_saves_them(workspace, encoding):
    write(workspace, {".env": "OLLAMA_MODEL=mine\r\n# caf\u00e9\r\n".encode(encoding)})
    write(config_file().parent, {"config.toml": "max_steps = 7\r\n# caf\u00e9\r\n".encode(encoding)})
    assert (load_settings(workspace).model, load_settings(workspace).max_steps) == ("mine", 7)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("max_step = 3", "Use max_steps"),
        ("max_steps = -1", "max_steps in .*greater than 0"),
        ("model = qwen", "not valid TOML.*line 1"),
        ('openai_base_url = "ftp://box"', "base_url in .*an address such as"),
        ("format = 2", "format 2"),
    ],
)
def test_a_bad_config_names_the_cause(workspace, text, cause):
    write(config_file().parent, {"config.toml": text})
    with pytest.raises((SetupError, StorageError), match=cause):
        load_settings(workspace)


def test_saving_keeps_comments_and_is_private(workspace):
    write(config_file().parent, {"config.toml": '# mine\nmodel = "a"  # why\n'})
    save_settings({"model": "b"})
    assert config_file().read_text().startswith('# mine\nmodel = "b"  # why\n')
    assert stat.S_IMODE(config_file().stat().st_mode) == 0o600


def test_a_task_that_starts_while_another_loads_the_client_keeps_its_server(workspace, silent_url):
    with ThreadPoolExecutor() as pool, without_client_variables():
        loading = pool.submit(load_settings, workspace)
        wait([loading], timeout=0.05)
    assert loading.result().base_url == silent_url
