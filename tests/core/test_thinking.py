"""Models that think: their sampling, their long thinking, and their replies to a schema."""

import json

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from app.core.chat import Request, complete
from app.core.models.thinking import CLOSING
from tests.support.model_server import Reply
from tests.tools.support import SCHEMAS

CALL = {"id": "1", "name": "list_files", "args": {}}
HISTORY = [
    HumanMessage("Look around."),
    AIMessage("I will look.", tool_calls=[CALL], additional_kwargs={"reasoning": "First the files."}),
    ToolMessage("a.py", tool_call_id="1", name="list_files"),
]
LONG = " ".join(f"Step {number} needs a look." for number in range(1500))
READ = Reply(calls=[("read_file", {"path": "a.py"})])
SCHEMA = {"type": "object", "properties": {"verdict": {"type": "string"}}, "required": ["verdict"]}
VERDICT = {"verdict": "fine"}


@pytest.fixture
def on_ollama(model, shown, monkeypatch):
    def serve(name, architecture):
        model.models, model.capabilities = [name], ["completion", "tools", "thinking"]
        model.show = {"template": "{{ .Prompt }}", "model_info": {"general.architecture": architecture}}
        monkeypatch.setenv("OLLAMA_MODEL", name)
        return model

    return serve


@pytest.fixture
def on_lm_studio(lm_studio, shown, monkeypatch):
    def serve(name):
        lm_studio.models = [name]
        lm_studio.pages["/api/v1/models"]["models"][1]["key"] = name
        monkeypatch.setenv("OPENAI_BASE_URL", f"{lm_studio.url}/v1")
        monkeypatch.setenv("OPENAI_MODEL", name)
        return lm_studio

    return serve


def work(think=True):
    return complete(HISTORY, Request(100_000, 0.2, think=think, tools=SCHEMAS, show=True))


def judge():
    return json.loads(complete(HISTORY, Request(100, schema=SCHEMA, tools=SCHEMAS)).text)


@pytest.mark.parametrize("name", ["qwen3.5:9b", "qwen3.6:35b"])
def test_qwen_gets_its_cards_sampling(on_ollama, name):
    server = on_ollama(name, "qwen35")
    server.fallback = "Done."
    work()
    work(think=False)
    names = ("temperature", "top_p", "top_k", "min_p", "presence_penalty")
    sent = [[request["options"][name] for name in names] for request in server.requests]
    assert sent == [[0.6, 0.95, 20, 0, 0], [0.7, 0.8, 20, 0, 1.5]]


@pytest.mark.parametrize(("architecture", "prose"), [("gemma4", ""), ("qwen35", "I will look.")])
def test_prose_beside_a_call_is_left_out_only_where_it_would_end_the_turn(on_ollama, architecture, prose):
    server = on_ollama("renamed", architecture)
    server.replies("Done.")
    work()
    assert server.requests[0]["messages"][1].get("content", "") == prose


@pytest.mark.parametrize("name", ["qwen3-8b", "qwen3.6-27b", "gemma-4-26b", "glm-4.7-flash", "gpt-oss-20b"])
def test_each_thinking_family_is_asked_to_think_and_gets_its_thinking_back(on_lm_studio, name):
    server = on_lm_studio(name)
    server.replies("Done.")
    work()
    [sent] = server.requests
    assert sent["reasoning_effort"] == "medium"
    assert sent["messages"][1]["reasoning_content"] == "First the files."


def test_lm_studio_is_told_not_to_think_and_json_in_the_reasoning_is_read(on_lm_studio):
    server = on_lm_studio("qwen3.5-9b")
    server.replies(Reply(thinking=json.dumps(VERDICT)))
    assert judge() == VERDICT
    assert [request["reasoning_effort"] for request in server.requests] == ["none"]


def test_thinking_between_tags_is_kept_too(on_lm_studio):
    on_lm_studio("qwen3.5-9b").replies("<think>hmm</think>Done.")
    assert work().reasoning == "hmm"


def test_llama_cpp_is_left_to_close_long_thinking_itself(llama, shown):
    llama.template = "{{ enable_thinking }}"
    llama.replies(Reply("Done.", thinking=LONG))
    assert work().text == "Done."
    [sent] = llama.requests
    assert (sent["reasoning_budget_tokens"], sent["reasoning_budget_message"]) == (2048, CLOSING)


def test_qwen_on_ollama_goes_on_from_its_own_closed_thinking(on_ollama):
    server = on_ollama("qwen3.5:9b", "qwen35")
    server.replies(Reply(thinking=LONG, done_reason="length"), READ)
    reply = work()
    first, second = server.requests
    *earlier, begun = second["messages"]
    assert (earlier, second["think"]) == (first["messages"], True)
    assert begun["thinking"] == reply.reasoning and reply.reasoning.endswith(CLOSING)
    assert 10_000 < len(reply.reasoning) < len(LONG) / 2
    assert (reply.cut_off, reply.calls[0]["name"]) == (False, "read_file")


@pytest.mark.parametrize(
    ("name", "think"), [("gemma4:26b", True), ("gpt-oss:20b", "medium"), ("glm-4.7-flash", False)]
)
def test_other_models_get_their_thinking_at_the_end_of_an_unchanged_prompt(on_ollama, name, think):
    server = on_ollama(name, "other")
    server.replies(Reply(thinking=LONG, done_reason="length"), READ)
    reply = work()
    first, second = server.requests
    assert (second["messages"][:-1], second["think"]) == (first["messages"][:-1], think)
    assert second["messages"][-1]["content"].startswith("a.py\n\nYour thinking so far:\nStep 0")
    assert reply.calls[0]["name"] == "read_file"


def test_a_model_that_thinks_on_regardless_is_at_last_asked_without_thinking(on_ollama):
    server = on_ollama("gemma4:26b", "gemma4")
    server.fallback = lambda request: Reply(thinking=LONG) if request["think"] else "Done."
    assert work().text == "Done."
    assert [request["think"] for request in server.requests] == [True, True, False]


def test_an_empty_reply_is_asked_for_again_with_thinking_still_on(on_ollama):
    server = on_ollama("gemma4:26b", "gemma4")
    server.replies("", "Done.")
    assert (work().text, [request["think"] for request in server.requests]) == ("Done.", [True, True])


@pytest.mark.parametrize(
    ("replies", "has_tools"),
    [
        ([Reply(calls=[("assistant", VERDICT)])], [True]),
        ([READ, VERDICT], [True, True]),
        ([READ, READ, VERDICT], [True, True, False]),
    ],
)
def test_a_schema_gets_through_to_a_model_that_answers_with_a_call(on_ollama, replies, has_tools):
    server = on_ollama("gpt-oss:20b", "gptoss")
    server.replies(*replies)
    assert judge() == VERDICT
    assert ["tools" in request for request in server.requests] == has_tools
    first = server.requests[0]["messages"]
    assert all(request["messages"][: len(first)] == first for request in server.requests)
