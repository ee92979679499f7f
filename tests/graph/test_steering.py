"""What a front end can see of a run, and how a person steers one."""

import pytest

from app.history.conversation import Conversation
from app.session import Session
from tests.support.script import ACCEPT, DONE, plan, replace, run, shell


@pytest.fixture
def events():
    return []


@pytest.fixture
def session(untested, events):
    return Session(Conversation.new(untested), events.append, progress=True)


def test_each_edit_is_shown_and_may_be_refused(untested, model):
    model.replies(plan("a.py", "b.py"), replace("a.py", "1", "2"))
    model.replies(replace("b.py", "1", "2"), DONE, ACCEPT)
    ran = run("Set x and y to 2", "Yes, show each edit", "yes", "no")
    assert ran.kinds == ["plan", "write", "write"] and "+x = 2" in ran.questions[1]["diff"]
    assert ran.result["changed_files"] == ["a.py"]


def test_a_correction_after_a_stop_reaches_the_model(session, model):
    model.replies(plan("a.py"), lambda request: session.cancel() or DONE)
    assert session.answer(session.send("Set x to 2"), "yes").status == "cancelled"
    model.replies(replace("a.py", "1", "3"), DONE, ACCEPT)
    assert session.resume("make it 3").changed_files == ["a.py"]
    assert "The user adds:\nmake it 3" in model.prompt("edit", -1)


@pytest.mark.parametrize(("correction", "plans"), [("use b.py", 2), ("yes", 1)])
def test_a_correction_at_a_question_approves_nothing(session, model, correction, plans):
    model.replies(plan("a.py"), plan("b.py"))
    question = session.send("Set the value to 2")
    session.leave()
    assert session.open_question() == question
    assert session.resume(correction).kind == "plan"
    assert len(model.at("plan")) == plans


def test_progress_names_the_stage_and_is_not_stored(session, model, events):
    model.replies("You are welcome.")
    session.send("thanks")
    last = [event for event in events if event.type == "progress"][-1]
    assert last.stage == "answering" and 0 < last.context_tokens < last.context_window
    assert not list(session.conversation.records("progress"))


def test_the_users_system_prompt_is_part_of_the_one_system_text(untested, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_SYSTEM_PROMPT", "Comment in French.")
    model.replies(plan("a.py"), replace("a.py", "1", "2"), DONE)
    run("Set x to 2 in a.py")
    [system] = {request["messages"][0]["content"] for request in model.requests}
    assert system.endswith("Comment in French.")


def test_after_a_switch_to_plan_mode_no_planned_command_runs(untested, model, monkeypatch):
    def switch(request):
        monkeypatch.setenv("MINI_CURSOR_MODE", "plan")
        return shell("touch made")

    model.replies(plan(commands=["touch made"]), switch, DONE)
    assert "plan mode" in run("Make the file").text("tool_error")
    assert not (untested / "made").exists()
