"""The notice that says why the server has read a conversation again."""

import itertools

import pytest

from app.core.chat import Request, complete
from app.core.models import misses
from app.prompts.fork import prompt
from app.prompts.transcript import entry, result_entry
from tests.support.model_server import Reply
from tests.tools.support import SCHEMAS

CALL = {"id": "1", "name": "read_file", "args": {"path": "a.py"}}
NEXT_CALL = CALL | {"id": "2"}
RULES, REQUEST = entry("agents_md", "Use tabs."), entry("request", "What is x?")
READ = {"kind": "reply", "content": "", "calls": [CALL], "reasoning": "Let me look."}
TASK = [RULES, REQUEST, READ, result_entry(CALL, "x = 1\n" * 50)]
STEP = [READ | {"calls": [NEXT_CALL]}, result_entry(NEXT_CALL, "y = 1")]
SECOND = 1_000_000_000


@pytest.fixture(autouse=True)
def slow_server(monkeypatch):
    """Each reply begins after a minute."""
    monkeypatch.setattr(misses, "monotonic", itertools.count(step=60).__next__)
    monkeypatch.setattr(misses, "_last", {})


def ask(server, transcript, counts, tools=SCHEMAS, think=True):
    server.replies(Reply("Fine.", counts=counts))
    complete(prompt(transcript, tools), Request(100, think=think, tools=tools))


def llama_read(cached, total=9000):
    return {"prompt_tokens": total, "cache_n": cached, "prompt_n": total - cached}


def ollama_read(seconds, total=9000, loading=0):
    reading = {"prompt_eval_count": total, "prompt_eval_duration": seconds * SECOND}
    return reading | {"eval_count": 20, "eval_duration": SECOND, "load_duration": loading * SECOND}


@pytest.mark.parametrize(
    ("transcript", "options", "cached", "cause"),
    [
        ([*TASK[:3], result_entry(CALL, "(cut)"), *STEP], {}, 2000, "shortened"),
        ([entry("agents_md", "Use spaces."), *TASK[1:], *STEP], {}, 1000, "instructions"),
        ([*TASK, *STEP], {"tools": SCHEMAS[1:]}, 50, "list of tools"),
        ([*TASK, *STEP], {"think": False}, 3, "thinking was switched"),
        ([*TASK, entry("answer", "It is 1."), entry("request", "And y?")], {}, 2000, "chat template drops"),
        ([*TASK, entry("answer", "It is 1."), entry("request", "And y?")], {}, 0, "program's request"),
        ([*TASK, *STEP], {}, 0, "program's request"),
    ],
)
def test_a_costly_miss_is_explained_once(llama, shown, transcript, options, cached, cause):
    llama.template = "<think>"
    ask(llama, TASK, llama_read(0))
    ask(llama, transcript, llama_read(cached), **options)
    assert cause in shown["notice"] and shown["notice"].count("reading the conversation again") == 1


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (llama_read(0), llama_read(9000, 15000)),
        (llama_read(8990), llama_read(9100, 9120)),
        (llama_read(0), llama_read(8000, 20000)),
    ],
    ids=["all is new", "read ahead", "a short miss"],
)
def test_a_long_wait_for_new_text_is_no_miss(llama, shown, first, second):
    ask(llama, TASK, first)
    ask(llama, [*TASK, *STEP], second)
    assert not shown["notice"]


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (ollama_read(50, loading=8), "unloaded the model"),
        (ollama_read(50), "program's request"),
        (ollama_read(50, total=15000), None),
        (ollama_read(5), None),
    ],
)
def test_ollamas_durations_tell_of_a_miss(model, shown, second, cause):
    ask(model, TASK, ollama_read(50))
    ask(model, [*TASK, *STEP], second)
    assert cause in shown["notice"] if cause else not shown["notice"]


def test_another_servers_cached_tokens_tell_of_a_miss(model, shown, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
    monkeypatch.setenv("OPENAI_MODEL", "qwen3:8b")
    counts = {"prompt_tokens": 9000, "prompt_tokens_details": {"cached_tokens": 0}}
    ask(model, TASK, counts)
    ask(model, [*TASK, *STEP], counts)
    assert "about 60 s" in shown["notice"]


def test_a_reply_that_was_fetched_ahead_has_cost_nothing(llama, shown, monkeypatch):
    monkeypatch.setattr(misses, "monotonic", lambda: 0)
    ask(llama, TASK, llama_read(0))
    ask(llama, [*TASK, *STEP], llama_read(0))
    assert not shown["notice"]
