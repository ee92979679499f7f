"""A long task in a small window, and /compact, /fork, /new and /copy."""

import base64
import itertools
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.testing import CliRunner

from app.core.errors import Cancelled, ModelError, SetupError
from app.frontends.cli.copying import copy
from app.frontends.cli.main import cli
from app.session import Conversation, Session, training_examples
from tests.acp.editor import editor
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.script import DONE, call, plan, replace, run, shell
from tests.support.stages import text_of
from tests.web.support import Held, Served

pytestmark = pytest.mark.slow
SUMMARY = "The user wants no tabs."


def ask(session, model, question="Where is y set?", answer="In b.py:1."):
    model.replies(answer)
    assert session.send(question).status == "answered"
    return model.prompt("answer", -1)


def reopened(conversation):
    return Session(conversation, lambda event: None, yes=True, attended=False)


def test_a_task_of_200_calls_knows_its_request_its_plan_and_what_it_has_done(project, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_CONTEXT_WINDOW", "32768")
    text = "".join(f"row {row} of a long page of ordinary words\n" for row in range(45))
    write(project, {f"pages/{number}.txt": text for number in range(200)})
    calls = [call("read_file", path=f"pages/{number}.txt") for number in range(200)]
    made = [f"out/{number}.txt" for number in range(12)]
    for number, path in enumerate(made):
        calls[5 + number * 15] = call("write_file", path=path, content=text)
    calls[1].content = "The limit is 42, in pages/0.txt:3."
    calls[2] = shell("cat pages/0.txt missing.txt")
    calls[3] = shell("cp a.py by_command.txt")
    calls[100] = shell("wc -l pages/7.txt")
    model.replies(plan(*made, "by_command.txt", steps=["Keep the rows in order."]), *calls, DONE)
    run("Copy each page, and never use tabs")
    requests = model.at("edit")
    last = text_of(requests[-1])
    assert len(requests) == 201 and "row 44" in last
    known = [
        "Copy each page, and never use tabs",
        "Keep the rows in order.",
        *(f"- {path}\n" for path in (*made, "by_command.txt")),
        "No such file or directory Exit code 1.",
        "- wc -l pages/7.txt -> 45 pages/7.txt Exit code 0.",
        "The limit is 42, in pages/0.txt:3.",
    ]
    assert [each for each in known if each not in last] == []
    pairs = itertools.pairwise(each["messages"] for each in requests)
    assert 0 < sum(later[: len(earlier)] != earlier for earlier, later in pairs) <= 12


def test_the_summary_replaces_the_turns_after_a_restart_too(session, model):
    ask(session, model, "Where is x set?", "First answer.")
    model.replies(SUMMARY)
    assert session.compact("the style rules") == SUMMARY
    before, summing = model.requests[-2:]
    assert summing["tools"] == before["tools"] and summing["messages"][:2] == before["messages"]
    assert "the style rules" in text_of(summing)
    ask(reopened(session.conversation), model, answer="Second answer.")
    prompt = ask(session, model)
    assert SUMMARY in prompt and "Second answer." in prompt and "First answer." not in prompt


def test_undo_rewind_and_export_reach_the_turns_before_a_summary(session, model):
    ask(session, model, "Where is x set?", "First answer.")
    model.replies(plan("a.py"), replace("a.py", "1", "2"), DONE, "An older summary.", SUMMARY)
    session.send("set x to 2")
    exported = list(training_examples(session.conversation, only_passed=False))
    session.compact()
    session.compact()
    assert list(training_examples(session.conversation, only_passed=False)) == exported
    assert session.undo().files == ["a.py"]
    assert "undid the changes for this request: set x to 2" in ask(session, model)
    session.rewind(session.conversation.run_ids()[1])
    prompt = ask(session, model)
    assert "First answer." in prompt and SUMMARY not in prompt


def test_a_failed_or_stopped_compaction_loses_nothing(session, model):
    def stop(request):
        session.cancel()
        return SUMMARY

    ask(session, model)
    log = session.conversation.log.read_bytes()
    for reply in (Reply("no", status=400), Reply("Half a", done_reason="length"), stop):
        model.replies(reply)
        with pytest.raises(Cancelled if reply is stop else ModelError):
            session.compact()
    assert session.conversation.log.read_bytes() == log


def test_a_model_that_calls_a_tool_is_asked_for_the_summary_without_tools(session, model):
    ask(session, model)
    model.replies(call("read_file", path="a.py"), SUMMARY)
    assert session.compact() == SUMMARY


def test_a_fork_remembers_and_leaves_the_original_and_its_open_question_alone(open_session, model):
    session = open_session()
    ask(session, model, "Where is x set?", "First answer.")
    model.replies(plan("a.py"))
    question, log = session.send("set x to 2"), session.conversation.log.read_bytes()
    with pytest.raises(SetupError, match="unfinished"):
        session.compact()
    fork = reopened(session.fork())
    assert "First answer." in ask(fork, model, answer="Only in the fork.")
    assert session.conversation.log.read_bytes() == log
    assert fork.conversation.title() == "Fork: Where is x set?"
    [example] = training_examples(fork.conversation, only_passed=False)
    assert "Only in the fork." in json.dumps(example)
    model.replies(replace("a.py", "1", "2"), DONE)
    assert session.answer(question, "yes").changed_files == ["a.py"]


def test_a_fork_does_not_remember_a_stopped_turn_that_the_user_went_back_past(open_session, model):
    session = open_session()
    model.replies(plan("a.py"))
    session.send("set x to 2")
    session.leave()
    session.rewind(session.conversation.run_ids()[0])
    assert "set x to 2" not in ask(reopened(session.fork()), model)


def test_the_chat_has_them(project, model, tmp_path, monkeypatch):
    write(tmp_path, {"bin/wl-copy": f"#!/bin/sh\ncat > {tmp_path}/clipboard\n"})
    (tmp_path / "bin/wl-copy").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("WAYLAND_DISPLAY", "made-up")
    model.replies("在 **a.py** 里。", SUMMARY, "Second answer.", "Third answer.")
    lines = ["/copy", "Where is x set?", "/compact", "/copy", "/fork", "And y?", "/new", "And z?"]
    output = CliRunner().invoke(cli, [], input="\n".join(lines)).output
    assert "no answer to copy" in output and SUMMARY in output
    assert (tmp_path / "clipboard").read_text() == "在 **a.py** 里。"
    assert [SUMMARY in model.prompt("answer", index) for index in (-2, -1)] == [True, False]


def test_with_no_clipboard_program_the_terminal_is_asked(monkeypatch, capsys):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    copy("é")
    assert capsys.readouterr().out == f"\x1b]52;c;{base64.b64encode('é'.encode()).decode()}\x07"


def test_the_api_compacts_and_forks(project, model):
    held, server = Held(SUMMARY), Served(project)
    model.replies("First answer.", held, SUMMARY, "Second answer.")
    stream = server.chat("Where is x set?")
    stream.until("done")
    one = f"/conversations/{stream.conversation}"
    with ThreadPoolExecutor() as pool:
        stopped = pool.submit(server.post, f"{one}/compact")
        assert held.reached.wait(60)
        assert server.post(f"{one}/compact").status_code == 409
        server.post(f"{one}/cancel")
        assert "as it was" in stopped.result().json()["detail"]
    held.release.set()
    assert server.post(f"{one}/compact", json={"focus": "style"}).json() == {"summary": SUMMARY}
    fork = server.post(f"{one}/fork").json()["conversation_id"]
    server.chat("And y?", conversation_id=fork).until("done")
    assert SUMMARY in model.prompt("answer", -1) and len(server.get(one).json()["turns"]) == 1
    server.stop()


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_an_editor_compacts_and_forks(project, model, anyio_backend):
    model.replies("First answer.", SUMMARY)
    async with editor(folder=project) as zed:
        for line in ("Where is x set?", "/compact", "/fork"):
            await zed.say(line)
    assert SUMMARY in zed.text() and Conversation.latest(project).id in zed.text()
