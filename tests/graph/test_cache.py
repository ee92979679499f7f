"""What keeps a server's cache through the templates of thinking models."""

import json
from dataclasses import replace as changed
from itertools import pairwise

import pytest

from app.history.conversation import Conversation
from app.prompts import stages
from app.session import Session
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.script import ACCEPT, DONE, call, plan, replace, run
from tests.support.stages import at, stage_of

LATE_SWITCH = "{{ messages }}{% if add_generation_prompt and enable_thinking %}<think>{% endif %}"
EARLY_SWITCH = "{% if enable_thinking %}<|think|>{% endif %}{{ messages }}{% if add_generation_prompt %}"
OBJECTION = {"requires_changes": True, "feedback": "It should be 3."}
EDIT = changed(replace("a.py", "1", "2"), thinking="So x is to be 2.")


@pytest.fixture(params=["Ollama", "llama.cpp"])
def thinker(request, untested):
    server = request.getfixturevalue("model" if request.param == "Ollama" else "llama")
    server.capabilities.append("thinking")
    server.template = LATE_SWITCH
    return server


def assert_only_results_grow(requests):
    """From the plan on, no template has a reason to drop thinking: no user message, and no reply in words."""
    sent = [request["messages"] for request in requests if stage_of(request) != "route"]
    for before, after in pairwise(sent):
        assert after[: len(before) - 1] == before[:-1]
        steps = after[len(sent[0]) :]
        assert all(each["role"] == "tool" or each.get("tool_calls") for each in steps)


@pytest.mark.slow
def test_a_retry_and_the_review_keep_the_tasks_thinking(thinker):
    thinker.replies(plan("a.py"), EDIT, "Now it is 2.", OBJECTION, replace("a.py", "2", "3"), DONE, ACCEPT)
    run("set x to 3")
    assert thinker.stages == ["route", "plan", "edit", "edit", "review", "edit", "edit", "review"]
    assert_only_results_grow(thinker.requests)
    told = thinker.at("edit")[2]["messages"][-1]["content"]
    assert told.endswith(f"You then replied:\nNow it is 2.\n\n{stages.RETRY}\n\nIt should be 3.")
    assert EDIT.thinking in json.dumps(thinker.requests[-1])


@pytest.mark.parametrize("lost", [Reply("Now I", done_reason="length"), "<|tool_call|>[write_file b.py]"])
def test_a_reply_that_cannot_be_used_keeps_the_tasks_thinking(thinker, lost):
    thinker.replies(plan("a.py"), lost, EDIT, DONE)
    run("set x to 2")
    assert_only_results_grow(thinker.requests)
    assert "run" in thinker.at("edit")[1]["messages"][-1]["content"].partition(stages.EDIT)[2]


def test_steering_keeps_the_tasks_thinking(thinker, untested):
    session = Session(Conversation.new(untested), lambda event: None)

    def edit_while_the_user_types(request):
        session.steer("Keep it short")
        return EDIT

    thinker.replies(plan("a.py"), edit_while_the_user_types, DONE)
    session.answer(session.send("set x to 2"), "yes")
    assert_only_results_grow(thinker.requests)
    assert thinker.at("edit")[1]["messages"][-1]["content"].endswith("The user adds:\nKeep it short")


def test_a_new_request_is_a_user_message_after_the_whole_last_reply(thinker, untested):
    session = Session(Conversation.new(untested), lambda event: None)
    thinker.replies(call("read_file", path="a.py"), "It is 1.", "It is 1 too.")
    session.send("What is x?")
    session.send("And y?")
    *_, answer, request = thinker.requests[-1]["messages"]
    assert (answer["role"], answer["content"]) == ("assistant", "It is 1.")
    assert request["role"] == "user" and request["content"].startswith("Request:\nAnd y?")


def test_a_model_that_does_not_think_is_told_in_user_messages(untested, model):
    model.replies(plan("a.py"), EDIT, DONE)
    run("set x to 2")
    assert [each["role"] for each in model.at("review")[0]["messages"][-3:]] == ["tool", "assistant", "user"]


def test_a_template_that_keeps_thinking_is_told_in_user_messages(untested, llama, monkeypatch):
    monkeypatch.setenv("OPENAI_MODEL", "Qwen3.6-27B")
    llama.template = LATE_SWITCH
    llama.replies(plan("a.py"), EDIT, DONE)
    run("set x to 2")
    assert [each["role"] for each in llama.at("review")[0]["messages"][-3:]] == ["tool", "assistant", "user"]


def test_a_calls_arguments_go_back_in_the_order_in_which_they_were_written(thinker):
    written = {"path": "a.py", "new_text": "2", "old_text": "1"}
    thinker.replies(plan("a.py"), call("replace_in_file", **written), DONE)
    run("set x to 2")
    sent = thinker.requests[-1]["messages"][-2]["tool_calls"][0]["function"]["arguments"]
    assert list(json.loads(sent) if isinstance(sent, str) else sent) == list(written)


def test_the_routes_question_is_replaced_after_a_checkpoint_that_keeps_the_instructions(untested, llama):
    write(untested, {"AGENTS.md": "Use tabs."})
    llama.template = LATE_SWITCH
    llama.replies("It is 1.")
    run("What is x?")
    routed, answered = (request["messages"] for request in llama.requests)
    assert routed[:-1] == answered[:-1] and "Use tabs." in routed[-2]["content"]
    assert routed[-1]["content"].startswith("Request:\nWhat is x?")


def test_a_template_that_refuses_two_user_messages_gets_one(untested, llama):
    llama.template = LATE_SWITCH
    llama.replies(at("route", Reply("Conversation roles must alternate", status=500)), "It is 1.")
    assert run("What is x?").status == "answered"
    assert [each["role"] for each in llama.requests[-1]["messages"]] == ["system", "user"]


@pytest.mark.parametrize(
    ("name", "template", "thinking", "budget"),
    [
        ("local", EARLY_SWITCH, "auto", 0),
        ("gpt-oss", "reasoning_effort", "auto", 0),
        ("local", EARLY_SWITCH, "on", None),
    ],
)
def test_an_early_switch_never_changes(untested, llama, monkeypatch, name, template, thinking, budget):
    monkeypatch.setenv("MINI_CURSOR_THINKING", thinking)
    llama.path, llama.template = f"{name}.gguf", template
    llama.replies(plan("a.py"), EDIT, DONE)
    run("set x to 2")
    assert len({json.dumps(request["chat_template_kwargs"]) for request in llama.requests}) == 1
    closed = [stage_of(each) for each in llama.requests if each.get("reasoning_budget_tokens") == 0]
    assert closed == (["route", "review"] if budget == 0 else [])


def test_a_late_switch_is_off_for_side_questions_and_the_template_is_asked_to_keep_thinking(untested, llama):
    llama.template = LATE_SWITCH
    llama.replies(plan("a.py"), EDIT, DONE)
    run("set x to 2")
    switches = [request["chat_template_kwargs"] for request in llama.requests]
    assert [each["enable_thinking"] for each in switches] == [False, True, True, True, False]
    assert all(each["preserve_thinking"] and not each["clear_thinking"] for each in switches)


@pytest.mark.parametrize(
    ("name", "thought", "route", "review"),
    [("gemma4:26b", 1, True, True), ("qwen3.5:9b", 1, False, False), ("qwen3.5:9b", 1500, False, True)],
)
def test_ollama_keeps_thinking_on_where_that_spares_reading(
    untested, model, monkeypatch, name, thought, route, review
):
    monkeypatch.setenv("OLLAMA_MODEL", name)
    monkeypatch.setenv("MINI_CURSOR_CONTEXT_WINDOW", "32768")
    model.models, model.capabilities = [name], ["completion", "tools", "thinking"]
    thinking = " ".join(f"Step {number}." for number in range(thought))
    model.replies(plan("a.py"), changed(EDIT, thinking=thinking), DONE)
    run("set x to 2")
    assert [request["think"] for request in model.requests] == [route, True, True, True, review]
