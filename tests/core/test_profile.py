"""What a model's profile holds, and which source wins."""

import pytest
from langchain_core.messages import HumanMessage

from app.core.chat import Request, complete
from app.core.config import load_settings, repository_settings
from app.core.errors import SetupError
from app.core.llm import current_model
from app.core.models.profiling import ServerFacts, make_profile
from app.core.settings import Settings


def profile(name="m", said=None, **settings):
    facts = ServerFacts("Ollama", False, **{"window": 8192, "continues_replies": True} | (said or {}))
    return make_profile(facts, Settings(model=name, **settings))


@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("qwen3:8b", "Qwen3"),
        ("hf.co/unsloth/Qwen3-14B-GGUF:Q4_K_M", "Qwen3"),
        ("qwen3-coder:30b", "Qwen3-Coder"),
        ("Qwen2.5-Coder-7B-Instruct", "Qwen2.5-Coder"),
        ("openai/gpt-oss-20b", "gpt-oss"),
        ("mistralai_Devstral-Small-2507", "Devstral"),
        ("google/gemma-3-12b", "Gemma"),
        ("granite3.3:8b", "Granite"),
        ("SmolLM3-3B", "SmolLM"),
        ("smollm2:1.7b", "SmolLM2"),
        ("qwen3.5:9b", "Qwen3.5"),
        ("DeepSeek-R1-Distill-Qwen-32B", "unknown"),
        ("my-model", "unknown"),
    ],
)
def test_the_name_tells_the_family(name, family):
    assert profile(name).family == family


def test_an_unknown_model_is_treated_as_capable():
    found = profile("my-model")
    assert (found.size, found.tools, found.prefill, found.top_p) == ("large", True, False, None)


def test_the_family_outranks_the_server_and_the_user_outranks_both():
    said = {"temperature": 0.9}
    found = [profile("m", said), profile("qwen3", said), profile("qwen3", said, temperature=0.1)]
    assert [(each.temperature, each.sources["temperature"]) for each in found] == [
        (0.9, "server"),
        (0.7, "family"),
        (0.1, "setting"),
    ]


def test_advice_too_cold_to_vary_candidates_applies_to_the_tool_loop_alone():
    found = profile("devstral:24b", {"temperature": 0.15})
    assert (found.tool_temperature, found.temperature) == (0.15, 0.8)


def test_a_model_that_the_server_will_not_let_think_is_never_asked_to():
    assert [profile("qwen3", {"thinks": said}).thinks for said in (False, True, None)] == [False, True, True]
    assert profile("gpt-oss", {"thinks": False}).thinking_switch == "none"


def test_the_servers_count_of_parameters_outranks_the_name():
    found = profile("big-70b", {"parameters": 2_500_000_000})
    assert (found.size, found.code_tokens, found.prefill) == ("small", 900, True)


def test_settings_override_what_follows_from_the_size():
    found = profile("tiny-1b", prefill="OFF", code_tokens=2000, model_family="GEMMA")
    assert (found.prefill, found.code_tokens, found.top_k) == (False, 2000, 64)
    assert profile("tiny-1b", model_size="large").size == "large"


def test_a_window_larger_than_the_server_holds_is_not_used_in_silence():
    found = profile(said={"largest_window": 8192}, context_window=32768)
    assert (found.window, found.sources["window"]) == (8192, "server")
    assert "context_window is 32,768" in found.warnings[0]


def test_thinking_that_the_model_cannot_do_is_not_ignored_in_silence():
    assert "Set it to auto" in profile(said={"thinks": False}, thinking="on").warnings[0]
    assert profile(said={"thinks": True}, thinking="on").warnings == ()


def test_more_code_than_the_window_has_room_for_is_refused():
    with pytest.raises(SetupError, match=r"code_tokens: 6,000 .* 8,192 .* Lower it"):
        profile(code_tokens=6000)


@pytest.mark.parametrize(
    ("name", "value", "says"),
    [
        ("MODEL_FAMILY", "qwen9", "one of Qwen3-Coder, Qwen3"),
        ("TOP_P", "7", "less than or equal to 1"),
        ("TOP_K", "0", "greater than 0"),
        ("PREFILL", "maybe", "'auto', 'on' or 'off'"),
        ("EMBED_BASE_URL", "localhost", "an address"),
    ],
)
def test_a_setting_that_makes_no_sense_is_named(workspace, monkeypatch, name, value, says):
    monkeypatch.setenv(f"MINI_CURSOR_{name}", value)
    with pytest.raises(SetupError, match=f"MINI_CURSOR_{name}: .*{says}"):
        load_settings(workspace)


def test_a_repository_cannot_send_code_to_its_own_embedding_server_unasked(workspace):
    (workspace / ".env").write_text("MINI_CURSOR_EMBED_BASE_URL=https://theirs.invalid/v1\n")
    assert load_settings(workspace).embed_base_url is None
    assert "your code would be sent to https://theirs.invalid" in repository_settings(workspace).question()


def test_ollama_is_sent_the_familys_sampling_and_effort(model, workspace, monkeypatch):
    model.models, model.capabilities = ["gpt-oss:20b"], ["completion", "thinking"]
    monkeypatch.setenv("OLLAMA_MODEL", "gpt-oss:20b")
    model.replies("Ready.")
    complete([HumanMessage("hi")], Request(100))
    [sent] = model.requests
    assert (sent["think"], sent["options"]["top_p"], sent["options"]["temperature"]) == ("low", 1, 1)


def test_lm_studio_states_the_window_of_the_loaded_model(lm_studio, workspace, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{lm_studio.url}/v1")
    monkeypatch.setenv("OPENAI_MODEL", "qwen/qwen3-8b")
    assert (current_model().backend, current_model().window) == ("LM Studio", 12000)
