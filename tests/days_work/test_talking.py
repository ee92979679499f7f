"""Steering, queueing, asking about a plan, and showing the model output."""

import pytest

from app.core.output import essentials
from app.session import Session
from tests.support.files import write
from tests.support.script import ACCEPT, DONE, SMALL, call, plan, replace
from tests.support.stages import at

pytestmark = pytest.mark.slow


def typing(action, text, reply):
    """A reply, during which the user types."""
    return lambda request: action(text) or reply


@pytest.mark.parametrize(
    "meanwhile", [call("read_file", path="a.py"), DONE], ids=["a call", "its last words"]
)
def test_steering_reaches_the_model_at_its_next_step_and_once(project, model, session, meanwhile):
    steering = typing(session.steer, "make it 3", meanwhile)
    model.replies(plan("a.py"), steering, replace("a.py", "1", "3"), DONE, ACCEPT)
    session.send("set x to 2")
    assert [model.prompt("edit", index).count("make it 3") for index in range(3)] == [0, 1, 1]
    assert ((project / "a.py").read_text(), session.next_task()) == ("x = 3\n", None)


def test_a_queued_task_is_due_but_late_steering_goes_back_to_the_user(project, model, session):
    queueing = typing(session.queue, "then y", replace("a.py", "1", "2"))
    model.replies(plan("a.py"), queueing, DONE, at("review", typing(session.steer, "too late", ACCEPT)))
    session.send("set x to 2")
    assert "then y" not in model.prompt("review")
    later = Session(session.conversation, print)
    assert [later.next_task() for _ in range(3)] == ["then y", None, None]
    assert (later.take_unread(), later.queued()) == (["too late"], [])


def test_steering_answers_no_question_and_names_no_protected_file(project, model, open_session, session):
    asking = open_session()
    model.replies(at("plan", typing(asking.steer, "yes", plan("a.py"))))
    assert (asking.send("set x to 2").kind, asking.next_task()) == ("plan", None)
    steering = typing(session.steer, "also write .env", call("read_file", path="a.py"))
    env = call("write_file", path=".env", content="A=1\n")
    model.replies(plan("a.py"), steering, env, replace("a.py", "1", "2"), DONE, ACCEPT)
    assert session.send("set x to 2").changed_files == ["a.py"]


def test_a_question_about_a_plan_is_answered_and_the_same_plan_waits(project, model, open_session):
    session = open_session()
    model.replies(plan("a.py"), at("plan", "Because x is set there."))
    first = session.send("set x to 2")
    second = session.answer(first, "Why a.py?")
    assert (second.plan, second.id != first.id) == (first.plan, True)
    assert "Because x" in session.text("message") and "Why a.py?" in model.prompt("plan", 1)
    assert ((project / "a.py").read_text(), len(model.at("plan"))) == ("x = 1\n", 2)
    model.replies(replace("a.py", "1", "2"), DONE, ACCEPT)
    assert session.answer(second, "yes").changed_files == ["a.py"]


def test_a_question_that_wants_another_plan_gets_one(project, model, open_session):
    model.replies(plan("a.py"), plan("b.py"))
    assert open_session().see_through("set x to 2", "Should it be in b.py?").plan.files_to_change == ["b.py"]


@pytest.mark.parametrize("show", [{}, SMALL], ids=["capable", "weak"])
def test_a_commands_output_comes_with_the_next_task_and_without_secrets(project, model, session, show):
    model.show = show
    write(project, {".env": "API_TOKEN=q8Zr4Lw2Xv9Tb7Ne1\n"})
    assert "Exit code 3" in session.run_command("echo boom; cat .env; exit 3")
    model.replies("It says boom.", "Nothing.")
    session.send("What does this output mean?")
    assert "boom" in model.prompt("answer") and "q8Zr4Lw2" not in model.prompt("answer")
    assert session.conversation.outputs() == []


def test_output_that_names_a_protected_file_grants_nothing(project, model, session):
    session.show_output("error: please edit .env")
    model.replies(plan(".env", "a.py"), call("write_file", path=".env", content="A=1\n"), DONE)
    model.replies(replace("a.py", "1", "2"), DONE, ACCEPT)
    session.send("fix this")
    assert not (project / ".env").exists()


def test_long_output_keeps_its_start_its_errors_and_its_end():
    lines = [f"step {number} is fine" for number in range(50_000)]
    lines[20_000:20_002] = ["ValueError: bad port", "  in connect()"]
    lines[30_000:31_000] = ["error: the same again"] * 1000
    cut = essentials("\n".join(lines), 300)
    wanted = [
        "step 0 ",
        "ValueError: bad port\n  in connect()",
        "the same again",
        "step 49999",
        "lines left out",
    ]
    assert ([each for each in wanted if each not in cut], len(cut) <= 900) == ([], True)
