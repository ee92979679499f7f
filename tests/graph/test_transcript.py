"""One transcript: what the model still knows in later turns, and what the server need not read again."""

import itertools
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from app.core.paths import workspace_state_dir
from app.history.conversation import Conversation
from app.session import Session
from tests.support.files import write
from tests.support.script import ACCEPT, DONE, call, plan, replace, route, run, shell

RULE = "Where is x set? And remember: never use tabs."
FORMAT_1 = Path(__file__).parents[1] / "format1"
"""Written by commit b9044d3: a question, then an edit with a correction and a command."""


@pytest.fixture
def events():
    return []


@pytest.fixture
def session(untested, events):
    return Session(Conversation.new(untested), events.append)


def ask(session, model, question="Where is y set?", *replies):
    model.replies(route("analysis"), *replies, "In b.py:1.")
    assert session.send(question).status == "answered"
    return model.prompt("answer", -1)


def test_the_first_turn_is_there_in_the_seventh_in_another_process(session, model):
    ask(session, model, RULE)
    for number in range(5):
        ask(session, model, f"Where is value{number} set?")
    assert RULE in ask(Session(session.conversation, print), model)


def test_a_correction_and_an_undo_are_remembered(session, model):
    model.replies(plan("a.py"), plan("a.py"), replace("a.py", "1", "2"), DONE, ACCEPT)
    second_plan = session.answer(session.send("set x to 2"), "keep the spaces")
    session.answer(second_plan, "yes")
    session.undo()
    prompt = ask(session, model)
    assert "keep the spaces" in prompt and "undid the changes for this request: set x to 2" in prompt
    session.redo()
    assert "applied again" in ask(session, model)


def test_a_commands_output_reaches_the_model_and_stays(session, model):
    model.replies(plan(commands=["echo $((6 * 7))"]), shell("echo $((6 * 7))"), DONE)
    session.answer(session.send("run `echo $((6 * 7))`"), "yes")
    assert "42" in model.prompt("edit", -1) and "42" in ask(session, model)


def test_each_request_of_a_task_begins_with_the_one_before(untested, model):
    model.replies(plan("a.py"), replace("a.py", "1", "2"), DONE, ACCEPT)
    run("set x to 2")
    assert model.stages == ["route", "plan", "edit", "edit", "review"]
    routing, planning = model.requests[:2]
    assert routing["tools"] == planning["tools"]
    assert model.prompt("plan").startswith(model.prompt("route").partition("Classify")[0])
    for earlier, later in itertools.pairwise(model.requests[1:]):
        assert later["tools"] == earlier["tools"]
        assert later["messages"][: len(earlier["messages"])] == earlier["messages"]


def test_a_full_window_sheds_old_output_and_keeps_the_users_words(session, model, events, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_CONTEXT_WINDOW", "4096")
    ask(session, model, RULE)
    for number in range(4):
        write(
            session.root,
            {f"{number}.txt": "".join(f"part{number} row {row} {'word ' * 8}\n" for row in range(40))},
        )
        prompt = ask(session, model, "Where is y set?", call("read_file", path=f"{number}.txt"))
    assert RULE in prompt and "part3 row 30" in prompt and "part0 row 30" not in prompt
    notices = [event.content for event in events if event.type == "notice"]
    assert sum("filled the model's window" in notice for notice in notices) == 1


@pytest.fixture
def released(workspace):
    write(workspace, {"a.py": "x = 2\n"})
    log = (FORMAT_1 / "conversation.jsonl").read_text().replace('"WORKSPACE"', json.dumps(str(workspace)))
    folder = workspace_state_dir(workspace)
    write(folder, {f"conversations/{json.loads(log.splitlines()[0])['id']}.jsonl": log})
    with closing(sqlite3.connect(folder / "journal.sqlite")) as journal:
        journal.executescript((FORMAT_1 / "journal.sql").read_text())
    return Session(Conversation.latest(workspace), print)


def test_a_released_conversation_goes_on_with_all_that_it_holds(released, model):
    ask(released, model)
    prompt = ask(released, model)
    for part in ("Never rename it.", "It is set in a.py:1.", "keep the spaces", "Exit code 0.", "+x = 2"):
        assert part in prompt


def test_a_released_run_can_be_undone_and_the_model_is_told(released, model):
    released.undo()
    assert (released.root / "a.py").read_text() == "x = 1\n"
    assert "undid the changes" in ask(released, model)
