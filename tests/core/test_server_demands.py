"""What servers demand, and how they fail. Each test names where its server's words or behaviour are from."""

import os
import subprocess
import sys

import pytest
from langchain_core.messages import HumanMessage

from app.core.chat import Request, complete
from app.core.errors import ModelError, PromptTooLong, ServerGone
from app.core.llm import current_model
from app.core.settings import Settings
from app.prompts.fork import prompt
from app.prompts.transcript import entry, result_entry
from tests.support.model_server import Reply
from tests.tools.support import SCHEMAS

pytestmark = pytest.mark.usefixtures("shown")
NO_MAX_TOKENS = "Unsupported parameter: 'max_tokens' is not supported with this model."
NO_TEMPERATURE = "Unsupported value: 'temperature' does not support 0 with this model."


@pytest.fixture
def hosted(model, monkeypatch):
    def named(name):
        model.models = [name]
        monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
        monkeypatch.setenv("OPENAI_MODEL", name)
        return model

    return named


def ask(**options):
    return complete([HumanMessage("hi")], Request(100, **options))


def piece(name="read_file", arguments='{"path": "a.py"}', **more):
    return {"tool_calls": [{"type": "function", "function": {"name": name, "arguments": arguments}} | more]}


def after_a_call(server, first, *later):
    """The messages that follow a reply with calls, their results, and a word from the user."""
    server.replies(first, *later, "Fine.")
    reply = ask(tools=SCHEMAS)
    said = {"kind": "reply", "content": reply.text, "calls": reply.calls, "reasoning": reply.reasoning}
    results = [result_entry(call, "x = 1") for call in reply.calls]
    transcript = [entry("request", "hi"), said, *results, entry("note", "go on")]
    assert complete(prompt(transcript, SCHEMAS), Request(100, tools=SCHEMAS)).text == "Fine."
    return server.requests[-1]["messages"][2:]


@pytest.mark.parametrize(
    ("template", "kept"),
    [
        ("{{ if .Content }}{{ .Content }}\n{{- else if .ToolCalls }}<tool_call>", ""),
        ("{{ .Content }}{{ if .ToolCalls }}<tool_call>", "Let me look."),
    ],
)
def test_a_call_stays_in_the_history_whatever_the_template(model, template, kept):
    """The first is Qwen3's, as `ollama show --template` prints it."""
    model.show = {"template": template}
    said, *_ = after_a_call(model, Reply("Let me look.", calls=[("list_files", {})]))
    assert (said.get("content", ""), len(said["tool_calls"])) == (kept, 1)


def test_mistral_gets_its_own_ids_back_and_no_user_turn_after_a_result(hosted):
    """Mistral Small 3.2's chat template wants ids of nine characters, and roles that alternate."""
    first = Reply(deltas=[piece(index=0, id="D681PevKs"), piece(index=1)])
    said, *rest = after_a_call(hosted("devstral-small"), first)
    own, made = (call["id"] for call in said["tool_calls"])
    assert (own, len(made), made.isalnum()) == ("D681PevKs", 9, True)
    assert [each["role"] for each in rest] == ["tool", "tool", "assistant", "user"]
    assert [each["tool_call_id"] for each in rest[:2]] == [own, made]


def test_an_id_that_a_server_repeats_goes_back_once(hosted):
    said, *_ = after_a_call(hosted("m"), Reply(calls=[("list_files", {}), ("list_files", {})]))
    assert len({call["id"] for call in said["tool_calls"]}) == 2


def test_the_order_of_roles_is_learnt_from_a_refusal(hosted):
    """vLLM's words for a Mistral model, from public reports."""
    refusal = Reply("Unexpected role 'user' after role 'tool'", status=400)
    sent = after_a_call(hosted("ours"), Reply(calls=[("list_files", {})]), refusal)
    assert [each["role"] for each in sent] == ["assistant", "tool", "assistant", "user"]
    assert current_model().sources["user_after_result"] == "refusal"


@pytest.mark.parametrize(("name", "back"), [("deepseek-v4-flash", "hmm"), ("other", None)])
def test_reasoning_goes_back_only_where_it_is_wanted(hosted, name, back):
    """DeepSeek answers 400 without it (earendil-works/pi issue 3636)."""
    said, *_ = after_a_call(hosted(name), Reply(thinking="hmm", calls=[("list_files", {})]))
    assert said.get("reasoning_content") == back


def test_geminis_signature_goes_back_with_its_call(hosted):
    """The shape is as Continue's client reads it (continuedev/continue pull request 8865)."""
    signed = {"google": {"thought_signature": "c2ln"}}
    said, *_ = after_a_call(hosted("gemini-3-pro"), Reply(deltas=[piece(extra_content=signed), piece()]))
    assert [call.get("extra_content") for call in said["tool_calls"]] == [signed, None]


def test_an_openai_reasoning_model_gets_no_temperature_and_room_to_reason(hosted):
    server = hosted("gpt-5-mini")
    server.replies("Ready.")
    ask()
    [sent] = server.requests
    assert not {"temperature", "max_tokens"} & set(sent)
    assert (sent["max_completion_tokens"] > 1000, sent["reasoning_effort"]) == (True, "low")


def test_refused_parameters_are_left_out_and_remembered(hosted):
    """OpenAI's words, from public reports."""
    server = hosted("my-deployment")
    server.replies(Reply(NO_MAX_TOKENS, status=400), Reply(NO_TEMPERATURE, status=400), "One.", "Two.")
    assert (ask().text, ask().text, len(server.requests)) == ("One.", "Two.", 4)
    assert not {"temperature", "max_tokens"} & set(server.requests[-1])
    assert (current_model().refuses, current_model().token_limit) == (
        ("temperature",),
        "max_completion_tokens",
    )


def test_a_refused_schema_becomes_plain_json_and_then_nothing(hosted):
    server = hosted("m")
    server.replies(*[Reply("This response_format type is unavailable now", status=400)] * 2, "{}")
    ask(schema={"type": "object"})
    forms = [each.get("response_format", {}).get("type") for each in server.requests]
    assert forms == ["json_schema", "json_object", None]


def test_a_refusal_that_no_change_mends_ends_and_teaches_nothing(hosted):
    server = hosted("m")
    server.fallback = Reply(NO_TEMPERATURE, status=400)
    with pytest.raises(ModelError, match="temperature"):
        ask()
    assert (len(server.requests), current_model().refuses) == (2, ())


@pytest.mark.parametrize("thinking", ["auto", "off"])
def test_qwen3_on_vllm_is_told_not_to_think_and_is_not_greedy(hosted, monkeypatch, thinking):
    """From the Qwen3 README."""
    monkeypatch.setenv("MINI_CURSOR_THINKING", thinking)
    server = hosted("Qwen/Qwen3-8B")
    server.replies("Ready.")
    ask()
    [sent] = server.requests
    assert (sent["chat_template_kwargs"]["enable_thinking"], sent["temperature"]) == (False, 0.7)


def test_arguments_may_come_as_an_object_or_in_pieces(hosted):
    """One build of llama.cpp sends an object."""
    parts = [piece(arguments='{"pa', index=1), piece(None, 'th": "b.py"}', index=1)]
    hosted("m").replies(Reply(deltas=[piece(arguments={"path": "a.py"}, index=0), *parts]))
    assert [call["args"]["path"] for call in ask(tools=SCHEMAS).calls] == ["a.py", "b.py"]


def test_one_broken_call_keeps_the_others_from_running(hosted):
    hosted("m").replies(Reply(deltas=[piece(index=0), piece(arguments='{"path": "b', index=1)]))
    reply = ask(tools=SCHEMAS)
    assert (reply.calls, "JSON" in reply.bad_call) == ([], True)


@pytest.mark.parametrize(
    "failure",
    [
        Reply("error parsing tool call: raw='the line is too long'", status=500),
        Reply("expected element type <function> but have <parameter>", status=500),
        Reply("I will.", error="XML syntax error on line 8: element <function> closed by </parameter>"),
        Reply("I will.", error="Failed to parse input at pos 12"),
        Reply("I will.", error="words that no parser has used yet"),
    ],
)
def test_a_parsers_error_is_a_bad_call_and_no_lost_server(server, failure):
    """From ollama/ollama issues 16810 and 14834, and continuedev/continue issue 10896."""
    server.replies(failure)
    assert "could not parse" in ask(tools=SCHEMAS).bad_call


@pytest.mark.parametrize(
    ("words", "kind"),
    [
        ("an error was encountered while running the model: unexpected EOF", ServerGone),
        ("Context size has been exceeded.", PromptTooLong),
    ],
)
def test_other_errors_in_a_stream_are_told_apart(server, words, kind):
    server.replies(Reply("I will.", error=words))
    with pytest.raises(kind):
        ask(tools=SCHEMAS)


@pytest.mark.parametrize(("tokens", "is_bad"), [(9, False), (20, False), (40, True)])
def test_a_call_that_ollama_swallows_shows_in_its_count(model, tokens, is_bad):
    model.replies(Reply("Let me look at the file.", tokens=tokens))
    assert bool(ask(tools=SCHEMAS).bad_call) == is_bad


@pytest.mark.parametrize("status", [429, 502, 503, 529])
def test_a_busy_server_is_tried_again(server, shown, status):
    server.replies(*[Reply("busy", status=status)] * 2, "Ready.")
    assert (ask().text, shown["message"], shown["notice"].count("Trying again")) == ("Ready.", "", 2)


def test_a_server_that_stays_busy_or_asks_for_a_long_wait_counts_as_away(server, shown):
    server.fallback = Reply("slow down", status=429, headers={"Retry-After": "0.05"})
    with pytest.raises(ServerGone, match="slow down"):
        ask()
    assert (len(server.requests), "in 0.05 s" in shown["notice"]) == (3, True)
    server.fallback = Reply("come back tomorrow", status=429, headers={"Retry-After": "86400"})
    with pytest.raises(ServerGone):
        ask()
    assert len(server.requests) == 4


@pytest.mark.parametrize("proxy", ["socks5://{}", "socks://{}"])
@pytest.mark.slow
def test_no_proxy_variable_keeps_a_new_process_from_loopback(server, silent_url, proxy):
    server.replies("Ready.")
    script = (
        "from app.core.scope import current_scope; from app.setup.probe import ask; scope = current_scope(); "
        "print(ask(scope, scope.settings, 'hi', max_tokens=9).calls)"
    )
    variables = {name: value for name, value in os.environ.items() if name.upper() != "NO_PROXY"}
    variables |= {
        "ALL_PROXY": proxy.format(silent_url.removeprefix("http://")),
        "OLLAMA_HOST": f'"{server.url}"',
    }
    command = [sys.executable, "-c", script.replace("app.", "mini_cursor.")]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    assert done.stdout == "1\n", done.stderr


@pytest.mark.parametrize("host", ['"127.0.0.1:11500"', "'http://127.0.0.1:11500'", ' "0.0.0.0:11500" '])
def test_ollamas_host_may_be_in_quotes(host):
    assert Settings(base_url=host).base_url == "http://127.0.0.1:11500"
