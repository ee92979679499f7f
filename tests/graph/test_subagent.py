"""`explore`: a read-only sub-agent, of whose work only the report enters the conversation."""

import json

import pytest

from app.session import Conversation, Session, training_examples
from app.tools import explore
from app.tools.catalog import set_enabled
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.script import DONE, call, plan, replace, run, shell
from tests.support.stages import at, text_of

EXPLORE = call("explore", question="Who sets y?")
READ = call("read_file", path="notes.txt")
REPORT = "b.py:1 sets it."


@pytest.fixture
def project(untested):
    """Too large to be shown whole at the start of a task."""
    write(untested, {"notes.txt": "only the sub-agent reads this\n" * 150, "long.py": "pass\n" * 9000})
    return untested


def test_only_the_report_reaches_the_main_agent(project, model):
    model.replies(EXPLORE, READ, REPORT, "It is set in b.py:1.")
    ran = run("Tell me about the settings")
    _, main, first, second, last = model.requests
    assert "Who sets y?" in text_of(first) and "about the settings" not in text_of(first)
    assert "sub-agent reads this" in text_of(second)
    assert REPORT in text_of(last) and "sub-agent reads this" not in json.dumps(last)
    assert (first["tools"], first["messages"][0]) == (main["tools"], main["messages"][0])
    assert text_of(first).partition("Request:")[0] == text_of(main).partition("Request:")[0]
    assert REPORT not in ran.text("message")


def test_its_calls_say_whose_they_are_and_its_usage_counts(project, model):
    model.replies(EXPLORE, READ, REPORT, "In b.py:1.")
    ran = run("Tell me about the settings")
    outer, inner = ran.of("tool_call")
    assert (outer["parent"], inner["parent"]) == (None, outer["id"])
    assert [each["parent"] for each in ran.of("tool_result")] == [outer["id"], None]
    assert ran.done["usage"]["calls"] == len(model.requests) == 5


@pytest.mark.slow
def test_it_only_reads_even_after_approval_under_yes(project, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_ALLOW_COMMANDS", "touch")
    forbidden = [
        replace("b.py", "1", "2"),
        shell("touch made.txt"),
        shell("python -m pytest"),
        call("ask_user", question="May I?"),
        call("propose_plan", **plan("c.py")),
        call("process", id=1, stop=True),
        EXPLORE,
    ]
    tries = Reply(calls=[each.calls[0] for each in (*forbidden, shell("cat notes.txt"))])
    model.replies(plan("a.py", "b.py"), EXPLORE, tries, REPORT, replace("a.py", "1", "2"), DONE)
    ran = run("set x to 2")
    assert ran.text("tool_error").count("can only read") == len(forbidden)
    assert "sub-agent reads this" in ran.text("tool_result")
    assert ran.result["changed_files"] == ["a.py"] and len(ran.of("plan")) == 1


def test_what_it_read_cannot_be_overwritten_unread(project, model):
    overwrite = call("write_file", path="notes.txt", content="gone\n")
    model.replies(plan("a.py"), EXPLORE, READ, REPORT, overwrite, replace("a.py", "1", "2"), DONE)
    ran = run("set x to 2")
    assert "sub-agent reads this" not in model.prompt("edit")
    assert ran.result["changed_files"] == ["a.py"] and "notes.txt" in ran.text("tool_error")


def test_it_must_report_after_its_steps(project, model, monkeypatch):
    monkeypatch.setattr(explore, "MOST_STEPS", 3)
    searches = [call("grep", pattern=f"word{number}") for number in range(3)]
    model.replies(EXPLORE, *searches, REPORT + "".join(map(str, range(9000))), "In b.py:1.")
    ran = run("Tell me about the settings")
    assert not model.requests[-2].get("tools")
    report = ran.of("tool_result")[-1]["content"]
    assert report.startswith(REPORT) and len(report) < 8000


def test_the_tasks_allowance_bounds_it(project, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_MAX_STEPS", "3")
    model.replies(EXPLORE, READ)
    ran = run("Tell me about the settings")
    assert (ran.status, len(model.requests)) == ("cancelled", 3)


def test_it_is_disabled_like_any_tool(project, model):
    set_enabled(project, None, "explore", enabled=False)
    model.replies(EXPLORE, "In b.py:1.")
    assert "There is no tool explore" in run("Tell me about the settings").text("tool_error")


def test_stop_stops_it_and_the_task_resumes(project, model):
    def stop(request):
        session.cancel()
        return READ

    session = Session(Conversation.new(project), lambda event: None)
    model.replies(EXPLORE, stop)
    assert session.send("Tell me about the settings").status == "cancelled"
    model.replies(shell("cat notes.txt"), REPORT, at("answer", "In b.py:1."))
    assert session.resume().status == "answered"
    [example] = training_examples(session.conversation, only_passed=False)
    assert REPORT in json.dumps(example) and "sub-agent reads this" not in json.dumps(example)
