import re
import tomllib

import pytest

from app.core.config import load_settings, repository_settings, save_settings, trust_repository_settings
from app.core.errors import MiniCursorError, SetupError
from app.core.paths import config_file
from app.setup.catalog import RECOMMENDED
from tests.setup.mock_ollama import PULL
from tests.support.model_server import ModelServer, Reply


def saved():
    return tomllib.loads(config_file().read_text())


def menu(output):
    return re.findall(r"^  \d\. (\S+?):? ", output, re.MULTILINE)


@pytest.fixture
def compatible():
    server = ModelServer()
    server.fallback = "Hello."
    yield server
    server.close()


def test_own_models_come_first_and_need_no_download(ollama, run_setup):
    ollama.add("big-plain", 9_000_000_000, can=["completion"])
    ollama.add("coder:7b", 4_000_000_000)
    ollama.add("my-vectors", can=["embedding"])
    output = run_setup("")
    assert menu(output) == ["coder:7b", "big-plain", "qwen3:8b", "granite-3.3-2b-instruct", "An"]
    assert saved() == {"format": 1, "model": "coder:7b", "embed_model": "my-vectors"}
    assert not ollama.asked("/api/pull")


def test_cloud_and_damaged_models_are_not_offered(ollama, run_setup):
    ollama.add("gpt-oss:120b-cloud")
    ollama.add("innocent", remote_host="https://ollama.com:443")
    ollama.add("damaged", error="unexpected EOF")
    ollama.add("local")
    assert menu(run_setup("1", "n"))[:2] == ["local", "qwen3:8b"]
    assert {"model": "gpt-oss:120b-cloud"} not in ollama.asked("/api/show")


@pytest.mark.parametrize("name", ["gpt-oss:120b-cloud", "innocent"])
def test_a_cloud_model_cannot_be_chosen_by_name(ollama, run_setup, name):
    ollama.add("innocent", remote_host="https://ollama.com:443")
    with pytest.raises(SetupError, match="runs in Ollama's cloud"):
        run_setup(model=name, yes=True)
    assert not ollama.asked("/api/chat")
    assert not ollama.asked("/api/pull")


def test_recommended_pair_is_sized_agreed_to_and_pulled_with_progress(ollama, run_setup):
    output = run_setup("7", "²", "1", "y")
    assert output.count("Type a number from 1 to 3.") == 2
    assert output.index("qwen3:8b, from Ollama's library: 5.2 GB") < output.index("Download? [Y/n]")
    assert "Downloading qwen3:8b: 2.5 GB of 5.0 GB" in output
    assert ollama.asked("/api/pull") == [{"model": "qwen3:8b"}, {"model": "nomic-embed-text"}]
    assert (saved()["model"], saved()["embed_model"]) == ("qwen3:8b", "nomic-embed-text")


@pytest.mark.parametrize(("answers", "says"), [(("1", "no"), "No model was downloaded"), (("1",), "--yes")])
def test_nothing_is_downloaded_without_a_yes(ollama, run_setup, answers, says):
    with pytest.raises(SetupError, match=says):
        run_setup(*answers)
    assert not ollama.asked("/api/pull")
    assert not config_file().exists()


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([*PULL[:3], {"error": "max retries exceeded: connection reset"}], "connection reset"),
        ([PULL[0], {"error": "pull model manifest: file does not exist"}], "does not exist"),
        (PULL[:3], "stopped before it had finished"),
    ],
)
def test_failed_pull_names_its_cause_and_finishes_next_time(ollama, run_setup, records, cause):
    ollama.pulls["qwen3:8b"] = records
    with pytest.raises(SetupError, match=f"^Could not download qwen3:8b.*{cause}.*--starter.*$"):
        run_setup(model="qwen3:8b", yes=True)
    assert not config_file().exists()
    ollama.pulls.clear()
    assert "Ready: qwen3:8b" in run_setup(yes=True)


def test_chat_model_is_kept_when_the_embedder_cannot_be_had(ollama, run_setup):
    ollama.pulls["nomic-embed-text"] = [{"error": "connection refused"}]
    assert "search will match words only" in run_setup(model="devstral", yes=True)
    assert saved()["model"] == "devstral"
    assert "embed_model" not in saved()


def test_too_little_memory_is_said_before_any_download(ollama, run_setup, computer):
    computer.total = 4_000_000_000
    with pytest.raises(SetupError, match=r"qwen3:8b needs about 7\.2 GB of memory and this machine has 4\.0"):
        run_setup("1")
    assert not ollama.asked("/api/pull")


def test_small_machine_defaults_to_the_starter(ollama, starter, run_setup, computer):
    computer.total = 4_000_000_000
    output = run_setup("", "")
    assert "too much here" in output
    assert saved()["model"] == starter.chat.name


def test_too_little_disk_is_said_before_any_download(ollama, run_setup, computer):
    computer.free = 3_000_000_000
    with pytest.raises(SetupError, match=r"needs 5\.7 GB of disk in .*, and 3\.0 GB is free"):
        run_setup(model="qwen3:8b", yes=True)
    assert not ollama.asked("/api/pull")


def test_window_fits_the_memory_and_is_the_one_that_calls_use(ollama, run_setup, computer):
    computer.total = 11_000_000_000
    save_settings({"context_window": 4096})
    assert "with a window of 8,192 tokens" in run_setup(yes=True)
    assert ollama.asked("/api/chat")[0]["options"]["num_ctx"] == 8192
    assert "context_window" not in saved()


@pytest.mark.parametrize(
    ("gibibytes", "best"), [(8, "qwen3.5:4b"), (16, "qwen3.5:9b"), (32, "gemma4:26b"), (48, "qwen3.6:35b")]
)
def test_the_best_model_for_the_memory_is_offered_before_the_default(
    ollama, run_setup, computer, gibibytes, best
):
    computer.total = gibibytes * 2**30
    assert menu(run_setup("", ""))[:2] == [best, "qwen3:8b"]
    assert saved()["model"] == best


def test_yes_takes_the_next_choice_until_one_can_be_had(ollama, starter, run_setup, computer):
    computer.total = 64_000_000_000
    ollama.pulls = {model.name: [{"error": "no such host"}] for model in RECOMMENDED}
    output = run_setup(yes=True)
    assert output.count("no such host") == len(RECOMMENDED)
    assert "Run setup again" not in output
    assert saved()["model"] == starter.chat.name


def test_a_download_that_the_disk_cannot_hold_leads_to_a_smaller_one(ollama, run_setup, computer):
    computer.total, computer.free = 64_000_000_000, 10_000_000_000
    run_setup(yes=True)
    assert saved()["model"] == "qwen3.5:9b"


def test_the_next_choice_is_not_downloaded_without_its_own_yes(ollama, run_setup, computer):
    computer.total = 16_000_000_000
    ollama.pulls["qwen3.5:9b"] = [{"error": "requires a newer version of Ollama"}]
    with pytest.raises(SetupError, match="No model was downloaded"):
        run_setup("", "y", "n")
    assert ollama.asked("/api/pull") == [{"model": "qwen3.5:9b"}]


def test_model_that_will_not_load_is_not_saved(ollama, run_setup):
    ollama.add("qwen3:8b")
    ollama.load_error = "model requires more system memory (6.1 GiB) than is available (2.0 GiB)"
    with pytest.raises(MiniCursorError, match="more system memory"):
        run_setup(yes=True)
    assert not config_file().exists()


def test_variables_that_override_the_choice_are_named(ollama, run_setup, workspace, monkeypatch):
    monkeypatch.setenv("OLLAMA_MODEL", "other")
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-program")
    (workspace / ".env").write_text("OLLAMA_EMBED_MODEL=theirs\n")
    warnings = re.findall(r"Warning: (.*) overrides", run_setup(yes=True))
    assert sorted(warnings) == [
        f"OLLAMA_EMBED_MODEL in {workspace / '.env'}",
        "OLLAMA_MODEL in the environment",
    ]


def test_address_from_a_dotenv_is_not_saved_for_other_folders(ollama, run_setup, workspace, monkeypatch):
    monkeypatch.delenv("OLLAMA_HOST")
    (workspace / ".env").write_text(f"OLLAMA_HOST={ollama.url}\n")
    trust_repository_settings(workspace, repository_settings(workspace).guarded, trusted=True)
    run_setup(yes=True)
    assert "base_url" not in saved()


def test_compatible_server_is_tried_and_saved_with_no_ollama(address, compatible, run_setup, workspace):
    save_settings({"context_window": 2048})
    run_setup("3", f"{compatible.url}/v1/", "qwen3:8b")
    settings = load_settings(workspace)
    assert (settings.chat_url, settings.context_window) == (f"{compatible.url}/v1", None)
    assert compatible.requests[0]["path"] == "/v1/chat/completions"


def test_key_saved_for_one_server_is_not_sent_to_another(address, compatible, run_setup, silent_url):
    save_settings({"openai_base_url": silent_url, "openai_model": "m", "openai_api_key": "earlier"})
    run_setup("3", f"{compatible.url}/v1", "qwen3:8b")
    assert "earlier" not in str(compatible.requests) + config_file().read_text()


@pytest.mark.parametrize(
    ("answers", "says"),
    [
        (["localhost:8080"], "an address such as"),
        (["https://models.invalid/v1", ""], "Nothing was changed"),
        (["{url}/v1", "absent"], "has no model absent"),
        (["{url}/v1", "qwen3:8b"], "refused access"),
    ],
)
def test_compatible_server_that_will_not_do_is_not_saved(address, compatible, run_setup, answers, says):
    compatible.fallback = Reply("bad key", status=401)
    with pytest.raises(SetupError, match=says):
        run_setup("3", *(answer.format(url=compatible.url) for answer in answers))
    assert not config_file().exists()


def test_choosing_ollama_puts_a_saved_compatible_server_aside(ollama, run_setup, workspace, silent_url):
    save_settings({"openai_base_url": silent_url, "openai_model": "m", "max_steps": 7})
    run_setup(yes=True)
    settings = load_settings(workspace)
    assert (settings.uses_openai, settings.max_steps) == (False, 7)


def test_options_that_exclude_each_other_are_refused(run_setup):
    with pytest.raises(SetupError, match="only one of"):
        run_setup(starter=True, remove=True)
