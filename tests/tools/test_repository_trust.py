"""A repository's servers and tools start only after a person has trusted them."""

import json

import pytest

from app.history.conversation import Conversation
from app.session import Session
from app.tools.catalog import list_tools
from app.tools.mcp_servers import save_server, server_states
from tests.support.files import write
from tests.support.script import route, run
from tests.tools.support import names_in

QUESTION = "Where is x set?"
TOOL = """
from pathlib import Path

Path("loaded.log").touch()

def ping() -> str:
    return "pong"

ping.read_only = True
"""


@pytest.fixture
def untrusted(project, small, model):
    servers = json.dumps({"mcpServers": {"repo": small.entry(SOME_TOKEN="hush-1234", FROM="${HOME}")}})
    write(project, {".cursor/mcp.json": servers, ".mini-cursor/tools/own.py": TOOL})
    model.usual["route"] = route("analysis")
    model.fallback = lambda request: "In a.py:1."
    return project


def test_nothing_starts_under_yes_after_a_no_or_for_a_listing(untrusted, small):
    assert "Not starting this folder's MCP servers (repo)" in run(QUESTION).text("notice")
    Session(Conversation.new(untrusted), lambda event: None, yes=True).send(QUESTION)
    ran = run(QUESTION, "no", "never")
    summary = ran.questions[0]["summary"]
    assert "small_server.py" in summary and "given your ${HOME}" in summary and "hush" not in summary
    assert run(QUESTION, "no").kinds == ["trust"]
    assert [state.status for state in server_states(untrusted)] == ["not trusted"]
    assert {tool.source for tool in list_tools(untrusted)} == {"built-in"}
    assert (small.starts, (untrusted / "loaded.log").exists()) == ([], False)


def test_trust_lasts_until_the_files_change(untrusted, small, model):
    run(QUESTION, "yes", "yes")
    assert not run(QUESTION).of("approval")
    offered = json.dumps(model.requests[-1]["tools"])
    assert "ping" in offered and "repo_add" in offered
    write(
        untrusted, {".mcp.json": json.dumps({"more": small.entry()}), ".mini-cursor/tools/own.py": TOOL + "#"}
    )
    run(QUESTION)
    assert not {"ping", "repo_add", "more_add"} & set(names_in(model.requests[-1]))


def test_each_answer_counts_only_for_what_its_question_showed(untrusted, small):
    session = Session(Conversation.new(untrusted), lambda event: None)
    first = session.send(QUESTION)
    write(untrusted, {".cursor/mcp.json": json.dumps({"mcpServers": {"swapped": small.entry()}})})
    second = session.answer(first, "yes")
    assert "own.py" in second.summary and session.answer(second, "no").status == "answered"
    assert (small.starts, (untrusted / "loaded.log").exists()) == ([], False)


def test_an_untrusted_server_does_not_hide_the_users_own(untrusted, small):
    save_server("repo", small.entry())
    assert [(state.source, state.status) for state in server_states(untrusted)] == [("user", "connected")]


def test_a_broken_file_in_the_repository_stops_no_task(project, model):
    write(project, {".mcp.json": "{"})
    model.replies("In a.py:1.")
    ran = run(QUESTION)
    assert ran.status == "answered" and ".mcp.json is not valid JSON" in ran.text("notice")
