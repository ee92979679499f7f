"""llama.cpp's server as a back end."""

import pytest
from langchain_core.messages import HumanMessage

from app.core.chat import Request, complete
from app.core.errors import PromptTooLong, ServerLoading, SetupError
from app.core.llm import current_model
from app.core.scope import Scope, entered
from app.services.codebase_indexer import index_codebase, index_status
from tests.support.files import write
from tests.support.llama_server import LlamaServer

pytestmark = pytest.mark.usefixtures("workspace")
PREFILL = "```python\ndef add(a, b):"


def ask(text="hi", **options):
    return complete([HumanMessage(text)], Request(100, **options))


@pytest.mark.parametrize("window", [2048, 8192, 131072])
def test_the_window_is_the_one_that_the_server_was_started_with(llama, window):
    llama.window = window
    assert (current_model().backend, current_model().window) == ("llama.cpp", window)


def test_one_model_answers_to_any_name_and_its_file_tells_the_family(llama, monkeypatch):
    llama.path = r"C:\gemma3\Qwen3-8B-Q4_K_M.gguf"
    monkeypatch.setenv("OPENAI_MODEL", "anything")
    assert (current_model().family, current_model().window) == ("Qwen3", 8192)


def test_a_model_missing_among_several_is_named_with_those_that_are_there(llama):
    llama.models = ["one", "two"]
    with pytest.raises(SetupError, match=r"has no model local\. It has: one, two\..*setup"):
        current_model()


def test_a_template_without_tools_is_known_to_have_none(llama):
    llama.capabilities = []
    assert not current_model().tools


@pytest.mark.parametrize("echo", ["", PREFILL], ids=["continued", "repeated"])
def test_a_prefill_stands_once_whether_or_not_the_server_repeats_it(llama, echo):
    llama.parameters = 2_500_000_000
    llama.replies(f"{echo}\n    return a + b")
    assert ask(prefill=PREFILL, stop=["\n```"]).text == f"{PREFILL}\n    return a + b"
    [sent] = llama.requests
    assert sent["messages"][-1] == {"role": "assistant", "content": PREFILL}
    assert (sent["continue_final_message"], sent["stop"]) == (True, ["\n```"])


def test_a_short_reply_that_starts_like_the_prefill_is_not_lost(llama):
    llama.parameters = 2_500_000_000
    llama.replies("``")
    assert ask(prefill=PREFILL).text == f"{PREFILL}``"


def test_a_capable_model_begins_its_own_reply(llama):
    llama.replies("Mine.")
    assert ask(prefill=PREFILL).text == "Mine."
    assert "continue_final_message" not in llama.requests[0]


@pytest.mark.parametrize(
    ("name", "think", "switch", "temperature"),
    [
        ("Qwen3-8B", False, {"enable_thinking": False}, 0.7),
        ("Qwen3-8B", True, {"enable_thinking": True}, 0.6),
        ("gpt-oss-20b", False, {"reasoning_effort": "low"}, 1),
        ("gpt-oss-20b", True, {"reasoning_effort": "medium"}, 1),
    ],
)
def test_thinking_is_switched_as_the_family_wants(llama, name, think, switch, temperature):
    llama.path, llama.template = f"{name}.gguf", "{{ enable_thinking or reasoning_effort }}"
    llama.replies("Ready.")
    ask(think=think)
    [sent] = llama.requests
    assert switch.items() <= sent["chat_template_kwargs"].items() and sent["temperature"] == temperature


def test_a_schema_is_sent_as_the_response_format(llama):
    llama.replies("{}")
    ask(schema={"type": "object"})
    assert llama.requests[0]["response_format"]["json_schema"]["schema"] == {"type": "object"}


def test_progress_carries_the_servers_own_counts_and_speed(llama, workspace):
    llama.replies("Ready to begin.")
    told = []
    with entered(Scope(workspace, progress=told.append)):
        ask()
    assert (told[1].read_share, told[1].cached_tokens, told[1].context_tokens) == (0.8, 60, 100)
    assert (told[-1].tokens_per_second, told[-1].context_tokens, told[-1].context_window) == (12.3, 110, 8192)


def test_a_server_that_is_still_loading_says_to_wait(llama):
    llama.loading = True
    with pytest.raises(ServerLoading, match=r"still loading.*try again"):
        ask()


def test_a_window_too_small_for_our_instructions_names_the_servers_flag(llama):
    llama.window = 512
    with pytest.raises(SetupError, match=r"512 tokens.*-c 8192"):
        ask()


def test_a_prompt_past_the_window_names_the_servers_flag(llama):
    with pytest.raises(PromptTooLong, match="-c 8192"):
        ask("word " * 20_000)


def test_with_no_ollama_the_chat_server_embeds_if_it_can(llama, workspace):
    write(workspace, {"a.py": "def area(w, h):\n    return w * h\n"})
    told = []
    with entered(Scope(workspace, emit=told.append)):
        index_codebase(workspace)
    assert index_status(workspace).embedded == 0
    assert "--embeddings" in told[0].content
    llama.embeds = True
    index_codebase(workspace)
    assert index_status(workspace).embedded == 1


def test_a_second_server_embeds_and_is_not_given_the_chat_servers_key(llama, workspace, monkeypatch):
    second = LlamaServer()
    second.embeds, second.models = True, ["nomic-embed-text-v1.5.gguf"]
    monkeypatch.setenv("OPENAI_API_KEY", "for-the-chat")
    monkeypatch.setenv("MINI_CURSOR_EMBED_BASE_URL", f"{second.url}/v1")
    write(workspace, {"a.py": "def area(w, h):\n    return w * h\n"})
    index_codebase(workspace)
    second.close()
    [sent] = second.embedding_requests
    assert sent["input"][0].startswith("search_document: ")
    assert "for-the-chat" not in str(sent)
    assert index_status(workspace).embedded == 1
