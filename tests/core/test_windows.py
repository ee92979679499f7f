"""The window that each server's model gets, and how much of it is used."""

import json
import threading
from types import SimpleNamespace

import psutil
import pytest
from langchain_core.messages import HumanMessage

from app.core import ahead
from app.core.chat import Request, complete, prepared
from app.core.errors import PromptTooLong
from app.core.llm import current_model, model_profile
from app.core.models import counts, ollama_facts
from app.core.models.network import Network, cached_layers
from app.core.models.window import fit_window
from app.core.scope import current_scope
from app.core.settings import Settings
from app.prompts.fork import fitted
from app.prompts.transcript import entry
from tests.support.model_server import Reply

GIB = 2**30


def shape(layers, trained, **attention):
    facts = {f"attention.{name}": value for name, value in attention.items()}
    return {"block_count": layers, "context_length": trained, **facts}


QWEN3 = shape(36, 40960, head_count=32, head_count_kv=8, key_length=128)
QWEN35 = shape(32, 262144, head_count=16, head_count_kv=[0, 0, 0, 4] * 8, key_length=256)
GEMMA4 = shape(
    30,
    262144,
    head_count=16,
    head_count_kv=[8, 8, 8, 8, 8, 2] * 5,
    key_length=512,
    key_length_swa=256,
    value_length_swa=256,
    sliding_window=1024,
    sliding_window_pattern=[True, True, True, True, True, False] * 5,
)


@pytest.fixture
def computer(monkeypatch, tmp_path):
    memory = SimpleNamespace(total=16 * GIB)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    monkeypatch.setattr("app.core.models.window.OWN_CGROUPS", tmp_path / "no-cgroups")
    monkeypatch.setattr(ollama_facts, "gpu_memory", lambda: 0)
    return memory


def serve_shape(server, architecture, parameters, facts):
    """As Ollama does, arrays are sent only when they are asked for."""
    info = {f"{architecture}.{name}": value for name, value in facts.items()}
    info |= {"general.architecture": architecture, "general.parameter_count": parameters}
    server.verbose_show = {"model_info": info}
    server.show = {
        "model_info": {key: None if isinstance(each, list) else each for key, each in info.items()}
    }


def use_compatible(server, monkeypatch, name):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_MODEL", name)


@pytest.mark.parametrize(
    ("architecture", "facts", "kibibytes"),
    [
        ("qwen3", QWEN3, 144),
        ("qwen35", QWEN35, 32),
        ("qwen35", QWEN35 | {"attention.head_count_kv": 4, "full_attention_interval": 4}, 32),
        ("gemma4", GEMMA4, 20),
        ("gemma4", GEMMA4 | {"attention.shared_kv_layers": 12}, 12),
        ("gptoss", shape(24, 131072, head_count_kv=8, key_length=64, sliding_window=128), 24),
        ("llama", QWEN3 | {"attention.sliding_window": 4096}, 144),
    ],
)
def test_only_layers_that_see_the_whole_window_are_charged_for_each_token(architecture, facts, kibibytes):
    network = Network(0, 0, 0, cached_layers(architecture, facts))
    assert network.cache_bytes(20_001) - network.cache_bytes(20_000) == kibibytes * 1024


@pytest.mark.parametrize(
    ("gigabytes", "on_gpu", "window"),
    [(8, 0, 4096), (12, 0, 8192), (16, 0, 16384), (512, 0, 40960), (8, 24, 40960), (64, 8, 8192)],
)
def test_the_window_of_an_8b_model_fits_the_memory(gigabytes, on_gpu, window):
    network = Network(5.1e9, 8_200_000_000, 40960, cached_layers("qwen3", QWEN3))
    assert fit_window(network, gigabytes * 10**9, on_gpu * 10**9) == window


def test_a_small_model_does_not_fill_a_large_machine_with_its_cache():
    layers = cached_layers("granite", shape(40, 131072, head_count_kv=8, key_length=64))
    assert fit_window(Network(1.5e9, 2_500_000_000, 131072, layers), 64 * GIB) == 16384


@pytest.mark.parametrize(
    ("architecture", "parameters", "facts", "gibibytes", "window"),
    [
        ("qwen35", 9_700_000_000, QWEN35, 16, 65536),
        ("qwen35", 9_700_000_000, QWEN35, 64, 262144),
        ("gemma4", 25_800_000_000, GEMMA4, 24, 32768),
    ],
)
def test_ollama_is_asked_once_for_the_layers_of_todays_models(
    model, workspace, computer, architecture, parameters, facts, gibibytes, window
):
    computer.total = gibibytes * GIB
    serve_shape(model, architecture, parameters, facts)
    assert current_model().window == window
    model.verbose_show = {}
    assert current_model().window == window


def test_this_machines_memory_says_nothing_of_an_ollama_on_another(model, workspace, computer, monkeypatch):
    computer.total = 512 * GIB
    serve_shape(model, "qwen3", 8_200_000_000, QWEN3)
    monkeypatch.setattr(ollama_facts, "is_loopback", lambda url: False)
    assert current_model().window == 16384


def test_a_hosted_model_gets_its_whole_window_and_no_cap_that_it_would_refuse(model, shown, monkeypatch):
    listed = {"id": "qwen3:8b", "context_length": 200_000, "top_provider": {"max_completion_tokens": 16_000}}
    model.pages = {"/v1/models": {"data": [listed]}}
    use_compatible(model, monkeypatch, "qwen3:8b")
    _, request, profile = prepared([HumanMessage("hi")], Request(200_000))
    assert (profile.window, request.max_tokens) == (200_000, 16_000)


def test_lm_studio_is_asked_again_once_it_has_loaded_the_model(lm_studio, shown, monkeypatch):
    def load(request):
        listed = lm_studio.pages["/api/v1/models"]["models"][0]
        listed["loaded_instances"] = [{"id": request["model"], "config": {"context_length": 30000}}]
        return Reply("Hello")

    use_compatible(lm_studio, monkeypatch, "google/gemma-3-4b")
    monkeypatch.setattr(lm_studio, "next_reply", load)
    assert [current_model().window, current_model().window] == [30000, 30000]
    assert shown["notice"] == "Waiting for LM Studio to load google/gemma-3-4b."


@pytest.mark.parametrize(
    ("name", "window"), [("mlx/Qwen3.5-9B", 262144), ("mlx/elsewhere", 32768), ("default_model", 32768)]
)
def test_mlx_lm_is_recognised_and_its_models_files_give_the_window(
    model, computer, tmp_path, monkeypatch, name, window
):
    repository = tmp_path / "models--mlx--Qwen3.5-9B"
    (repository / "snapshots/abc").mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text("abc")
    config = {"num_hidden_layers": 32, "num_key_value_heads": 4, "head_dim": 256}
    config |= {"full_attention_interval": 4, "max_position_embeddings": 262144}
    (repository / "snapshots/abc/config.json").write_text(json.dumps({"text_config": config}))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    listed = [{"id": each, "object": "model", "created": 1} for each in ("mlx/Qwen3.5-9B", "mlx/elsewhere")]
    model.pages = {"/v1/models": {"data": listed}, "/health": {"status": "ok"}}
    found = model_profile(Settings(openai_base_url=f"{model.url}/v1", openai_model=name))
    assert (found.backend, found.window) == ("mlx-lm", window)


def is_cut(real_tokens):
    """Code of four bytes a token, in a window of 8,192."""
    return bool(fitted([entry("request", "Explain."), entry("code", "abc " * real_tokens)], (), 8192).cut)


def teach(server, counted):
    server.replies(Reply("Ready.", counts={"prompt_eval_count": counted, "prompt_tokens": counted}))
    complete([HumanMessage("abc " * 2000)], Request(100))


def test_the_servers_count_makes_room_for_code_that_the_estimate_would_cut(server, shown):
    assert is_cut(5000)
    teach(server, 2000)
    counts._percents.clear()  # As in the next process.
    assert (is_cut(5000), is_cut(6500)) == (False, True)


def test_text_that_is_denser_than_the_estimate_is_shortened_in_time(model, shown):
    assert not is_cut(3500)
    teach(model, 4000)
    assert is_cut(3500)


def test_a_count_that_leaves_out_the_cached_tokens_is_not_believed(model, shown):
    teach(model, 150)
    assert is_cut(5000)


def test_a_prompt_that_the_server_finds_too_long_takes_the_correction_back(model, shown):
    teach(model, 2000)
    model.replies(Reply("the input length exceeds the context length", status=400))
    with pytest.raises(PromptTooLong):
        complete([HumanMessage("hi")], Request(100))
    assert is_cut(5000)


def test_a_reply_that_was_got_ahead_corrects_nothing_until_it_is_used(model, shown, monkeypatch):
    def work():
        teach(model, 2000)
        is_done.set()

    is_done = threading.Event()
    monkeypatch.setattr(ahead, "GRACE_SECONDS", 0)
    ahead.rehearse("counts", current_scope(), work)
    assert is_done.wait(30) and is_cut(5000)
    teach(model, 2000)
    ahead.drop("counts", wait=True)
    assert (len(model.requests), is_cut(5000)) == (1, False)


def test_a_request_with_room_to_spare_is_the_same_before_and_after_a_correction(model, shown):
    asked = [HumanMessage("abc " * 4000)], Request(16384, think=True)
    before = prepared(*asked)
    teach(model, 2000)
    assert prepared(*asked) == before
