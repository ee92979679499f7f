"""Modes, protected files and limits in the terminal."""

import json

import pytest

from app.session import Conversation, Session
from tests.support.files import write
from tests.support.script import DONE, call, plan, replace, shell
from tests.support.stages import at
from tests.web.support import PATIENCE, Held

pytestmark = pytest.mark.slow

SET_X = replace("a.py", "1", "2")
EDIT = [plan("a.py"), SET_X, DONE]
CI = ".github/workflows/ci.yml"


def x(project):
    return (project / "a.py").read_text()


@pytest.mark.parametrize("flags", [["run", "--mode", "plan"], ["--mode", "plan", "run", "--yes"]])
def test_plan_mode_shows_what_it_would_do_and_exits_0(project, model, invoke, flags):
    model.replies(plan("a.py", commands=["touch made"]), SET_X)
    result = invoke(*flags, "set x to 2")
    assert (result.exit_code, x(project), (project / "made").exists()) == (0, "x = 1\n", False)
    shown = ("Plan: Do the task.", "1. Edit it.", "answered: Plan mode", "change a.py", "touch made")
    assert all(part in result.stdout for part in shown) and "Go ahead?" not in result.stdout


def test_auto_mode_needs_nobody(project, model, invoke):
    model.replies(*EDIT)
    assert (invoke("run", "--mode", "auto", "set x to 2").exit_code, x(project)) == (0, "x = 2\n")


@pytest.mark.parametrize("command", [[], ["chat"], ["run"], ["acp"], ["web"], ["serve"]])
def test_a_bad_mode_flag_names_the_good_ones(project, invoke, command):
    result = invoke(*command, "--allow-file", CI, "--mode", "fast")
    assert result.exit_code == 2 and "'plan', 'ask', 'auto'" in result.stderr


def test_a_bad_switch_names_the_good_ones(project, invoke):
    result = invoke(typed="/permissions fast\n")
    assert result.exit_code == 2 and "no mode `fast`. Choose plan, ask or auto." in result.stderr


@pytest.mark.parametrize("switch", ["/permissions auto", "/mode AUTO", "permissions auto"])
def test_a_switch_holds_for_the_following_tasks(project, model, invoke, switch):
    model.replies(plan("a.py"), *EDIT, plan("a.py"), replace("a.py", "2", "3"), DONE)
    shown = invoke("--mode", "plan", typed=f"/permissions\nset x to 2\n{switch}\ndo it\nnow 3\n").stdout
    assert (
        shown.index("The mode is plan.") < shown.index("Plan mode stops") < shown.index("The mode is auto.")
    )
    assert x(project) == "x = 3\n" and "Go ahead?" not in shown


def test_a_switch_to_ask_takes_yes_back_in_a_new_conversation_too(project, model, invoke):
    model.replies(*EDIT)
    shown = invoke("--yes", typed="/permissions ask\n/clear history\nset x to 2\nno\n").stdout
    assert "rejected" in shown and x(project) == "x = 1\n"


@pytest.mark.parametrize(("answer", "is_made"), [("yes", True), ("no", False)])
def test_a_switch_at_a_question_leaves_that_one_to_its_answer(project, model, invoke, answer, is_made):
    model.replies(plan("a.py"), shell("touch made"), SET_X, DONE)
    shown = invoke(typed=f"set x to 2\n/permissions auto\n{answer}\n").stdout
    assert (project / "made").exists() == is_made and "Run it?" not in shown


@pytest.mark.slow
def test_a_switch_typed_during_a_task_does_not_wait_for_its_end(project, model, window):
    held = Held(plan("a.py"))
    model.replies(at("plan", held), SET_X, DONE)
    chat = window("--yes")
    chat.child.send("set x to 2\r")
    assert held.reached.wait(PATIENCE)
    chat.see("planning")
    chat.child.send("/permissions ask\r")
    chat.see("The mode is ask.")
    held.release.set()
    assert "Go ahead?" in chat.prompt()


def test_a_resumed_task_has_the_mode_of_the_process_that_resumes_it(project, model):
    model.replies(*EDIT)
    conversation = Conversation.new(project)
    first = Session(
        conversation, lambda event: event.type == "route" and first.cancel(), flags={"mode": "auto"}
    )
    assert first.send("set x to 2").status == "cancelled"
    assert Session(conversation, lambda event: None).resume().kind == "plan"


@pytest.mark.parametrize(("allowed", "text"), [([".env", CI], "on: pull"), (["other.yml"], "on: push")])
def test_allow_file_lets_yes_cover_a_protected_file(project, model, invoke, allowed, text):
    write(project, {CI: "on: push"})
    model.replies(plan(CI), replace(CI, "push", "pull"))
    model.fallback = DONE
    invoke("run", "--yes", *(f"--allow-file={path}" for path in allowed), "change the trigger")
    assert (project / CI).read_text() == text


@pytest.fixture
def limited(project, model, monkeypatch):
    """The route, the plan and the edit use up the allowance."""
    monkeypatch.setenv("MINI_CURSOR_MAX_STEPS", "3")
    model.replies(*EDIT)
    return project


def test_with_nobody_to_ask_a_limit_exits_130_and_continue_goes_on(limited, invoke):
    stopped = invoke("run", "--yes", "set x to 2")
    assert (stopped.exit_code, x(limited)) == (130, "x = 2\n")
    assert all(part in stopped.stdout for part in ("max_steps", "`--continue` resumes it", "Changed: a.py"))
    resumed = invoke("run", "--continue", "--yes", "--json")
    assert (resumed.exit_code, json.loads(resumed.stdout.splitlines()[-1])["status"]) == (0, "unchecked")


@pytest.mark.parametrize(("answer", "code", "status"), [("y", 0, "unchecked"), ("n", 130, "cancelled")])
def test_a_limit_takes_yes_or_no(limited, invoke, answer, code, status):
    result = invoke("--yes", typed=f"set x to 2\n{answer}\n")
    assert (result.exit_code, x(limited)) == (code, "x = 2\n")
    assert all(part in result.stdout for part in ("Go on?", "[yes/no (stop, and keep the work)]", status))


def test_a_correction_goes_on_from_an_open_limit_question(limited, model):
    session = Session(Conversation.new(limited), lambda event: None, yes=True)
    assert session.send("set x to 2").kind == "limit"
    session.leave()
    assert session.resume("be brief").status == "unchecked" and "be brief" in model.prompt("edit", -1)


def test_several_edits_are_one_row_and_one_diff(project, model, invoke):
    write(project, {"a.py": "x = 1\ny = 3\n"})
    edits = [{"old_text": "1", "new_text": "2"}, {"old_text": "3", "new_text": "4"}]
    model.replies(plan("a.py"), call("replace_in_file", path="a.py", edits=edits), DONE)
    shown = invoke("run", "--yes", "raise both").stdout
    assert "Edit a.py +2 \N{MINUS SIGN}2\n" in shown and "+y = 4" in shown and "old_text" not in shown


@pytest.mark.slow
def test_think_switches_thinking_for_the_following_tasks(project, model, invoke):
    model.capabilities.append("thinking")
    model.replies("One.", "Two.")
    shown = invoke(typed="/think off\nwhat is x?\n/think\n/think ON\nand now?\n").stdout
    assert (shown.count("Thinking is off."), shown.count("Thinking is on")) == (2, 1)
    assert [request["think"] for request in model.requests if "format" not in request] == [False, True]
