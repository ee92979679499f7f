"""Modes, limits and a call with several edits on the page."""

import pytest

from tests.support.script import DONE, call, plan, route
from tests.web.browsing import approve, button, expect, send
from tests.web.support import EDIT

pytestmark = pytest.mark.slow


def test_a_switch_before_the_first_task_holds_until_the_next_switch(page, model, project):
    model.replies(plan("a.py"), *EDIT)
    send(page, "/permissions fast")
    expect(page.locator("#problem")).to_contain_text("Choose plan, ask or auto")
    send(page, "/permissions plan")
    expect(page.locator("#status")).to_contain_text("The mode is plan.")
    send(page, "set x to 2")
    expect(page.locator(".receipt")).to_contain_text("Plan mode stops at the plan.")
    expect(page.locator(".plan")).to_contain_text("a.py")
    expect(button(page, "Send")).to_be_visible()
    send(page, "/mode auto")
    expect(page.locator("#status")).to_contain_text("The mode is auto.")
    send(page, "do it")
    expect(button(page, "Undo")).to_be_visible()
    assert (project / "a.py").read_text() == "x = 2\n"


def test_a_plan_that_comes_of_a_question_waits_at_the_step_approve(page, model):
    model.replies(route("analysis"), call("propose_plan", **plan("a.py")))
    send(page, "Should x be 2?")
    expect(button(page, "Approve")).to_be_visible()
    expect(page.locator("[aria-current=step]")).to_have_text("Approve")
    expect(page.locator(".plan")).to_have_count(1)


def test_a_stop_at_a_limit_keeps_the_work_and_resume_goes_on(page, model, project, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_MAX_STEPS", "3")
    model.replies(*EDIT)
    approve(page, "set x to 2")
    card = page.locator(".card", has_text="Limit reached")
    expect(card.locator("button")).to_have_text(["Go on", "Stop, and keep the work"])
    button(page, "Stop, and keep the work").click()
    expect(page.locator("[data-status=cancelled] .added")).to_contain_text("x = 2")
    button(page, "Resume").click()
    expect(page.locator(".receipt .badge")).to_have_text("Unchecked")


def test_a_refused_call_shows_each_of_its_edits(page, model):
    edits = [{"old_text": "x", "new_text": "z"}, {"old_text": "absent", "new_text": "2"}]
    model.replies(plan("a.py"), call("replace_in_file", path="a.py", edits=edits), *EDIT[1:2], DONE)
    approve(page, "set x to 2")
    names = ["path", "old_text 1", "new_text 1", "old_text 2", "new_text 2"]
    expect(page.locator(".tool").first.locator("dt")).to_have_text(names)


def test_think_switches_the_thinking_of_this_conversation(page, model):
    model.capabilities.append("thinking")
    model.replies("It is 1.")
    send(page, "/think less")
    expect(page.locator("#problem")).to_contain_text("on or off")
    send(page, "/think off")
    expect(page.locator("#status")).to_contain_text("Thinking is off.")
    send(page, "What is x?")
    expect(page.get_by_text("It is 1.").first).to_be_visible()
    assert [request["think"] for request in model.requests] == [False, False]


def test_the_first_key_has_the_conversation_read_ahead(page, model):
    model.replies("It is 1.")
    send(page, "What is x?")
    expect(page.get_by_text("It is 1.").first).to_be_visible()
    expect(button(page, "Send")).to_be_visible()
    page.locator("#task").press_sequentially("And y?")
    assert "It is 1." in model.wait_for_reading(1)
