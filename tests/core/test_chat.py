"""One model call, against both kinds of server."""

import time

import pytest
from langchain_core.messages import HumanMessage

from app.core import exchange
from app.core.chat import Request, complete
from app.core.errors import ModelError, PromptTooLong
from app.core.llm import embeddings, model_profile
from app.core.models.embedding_model import find_embedding_model
from app.core.models.thinking import CLOSING
from app.core.scope import current_scope
from app.core.settings import Settings
from tests.support.model_server import Reply
from tests.tools.support import SCHEMAS


def ask(text="hi"):
    return complete([HumanMessage(text)], Request(100, tools=SCHEMAS, show=True))


def test_string_arguments_arrive_unchanged(server, shown):
    arguments = {"path": "a.py", "old_text": "['x',  'y']", "new_text": '{"a":  "<think>"}'}
    server.replies(Reply(calls=[("replace_in_file", arguments), ("list_files", {})]))
    assert [call["args"] for call in ask().calls] == [arguments, {}]


@pytest.mark.parametrize("reply", ["hmm</think>Ready.", "<think>\nhmm</think>\n\nReady."])
def test_thinking_tags_are_sorted_out(server, shown, reply):
    server.replies(reply)
    assert (ask().text, shown["message"], shown["thinking"]) == ("Ready.", "Ready.", "hmm")


def test_tags_in_quoted_code_stay(model, shown):
    model.replies(text := "It has:\n```\n<think>x</think>\n```")
    assert ask().text == text


def test_a_reply_that_is_only_reasoning_is_retried(server, shown):
    server.replies(Reply(thinking="hmm"), "Ready.")
    assert (ask().text, shown["thinking"], current_scope().usage.calls) == ("Ready.", "hmm" + CLOSING, 2)


def test_a_model_that_thinks_unasked_is_given_room_for_it(server, shown):
    server.replies(Reply(thinking="hmm", done_reason="length"), "Ready.")
    assert (ask().text, shown["thinking"]) == ("Ready.", "hmm")
    first, second = (each.get("max_tokens") or each["options"]["num_predict"] for each in server.requests)
    assert (first, second > 1000) == (100, True)


def test_a_stream_with_no_end_is_an_error(server, shown):
    server.replies(Reply("All done", done_reason=None))
    with pytest.raises(ModelError, match="before it was complete"):
        ask()


def test_an_empty_stream_is_an_error_that_names_its_cause(server, shown):
    server.replies(Reply("", done_reason=None))
    with pytest.raises(ModelError, match="before it was complete"):
        complete([HumanMessage("Hello")], Request(100))


def test_a_stream_that_is_dropped_inside_a_tool_call_counts_as_cut_off(server, shown):
    server.replies(*[Reply("", done_reason=None)] * 2)
    reply = ask()
    assert (reply.cut_off, reply.calls) == (True, [])


def test_a_long_silence_is_announced(model, shown, monkeypatch):
    def reply_once_announced(request):
        deadline = time.monotonic() + 30
        while not shown["notice"] and time.monotonic() < deadline:
            time.sleep(0.01)
        return "Ready."

    monkeypatch.setattr(exchange, "SILENCE_NOTICE_SECONDS", 0)
    model.replies(reply_once_announced)
    assert (ask().text, "Waiting for qwen3:8b" in shown["notice"]) == ("Ready.", True)
    assert "load" not in shown["notice"]


def test_a_phrase_repeated_for_ever_is_stopped(server, shown):
    server.replies("I will fix it. " * 2000)
    reply = ask()
    assert reply.cut_off and len(reply.text) < 1500


def test_a_prompt_past_the_window_is_refused_and_never_sent(server, shown):
    with pytest.raises(PromptTooLong):
        ask("word " * 20_000)
    assert server.requests == []


def test_a_proxy_never_sees_loopback_requests(server, shown, monkeypatch, silent_url):
    monkeypatch.setenv("HTTP_PROXY", silent_url)
    monkeypatch.delenv("NO_PROXY", raising=False)
    server.replies("Ready.")
    assert ask().text == "Ready."


def test_nomic_gets_its_task_prefixes(model, shown):
    embedder = embeddings(current_scope().settings, find_embedding_model(current_scope().settings))
    embedder.embed_documents(["code"])
    embedder.embed_query("words")
    assert model.embedded == ["search_document: code", "search_query: words"]


@pytest.mark.parametrize(
    ("name", "small"),
    [("SmolLM2-1.7B-Instruct", True), ("qwen3:8b", False), ("qwen3-30b-a3b", False), ("m", False)],
)
def test_on_a_compatible_server_the_name_tells_a_small_model(model, workspace, name, small):
    model.models = [name]
    assert model_profile(Settings(openai_base_url=f"{model.url}/v1", openai_model=name)).size == (
        "small" if small else "large"
    )
