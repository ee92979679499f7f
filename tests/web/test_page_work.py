"""A day's work on the page: completion, steering, going back, review, processes and the history."""

import os
import sys

import pytest

from app.core.paths import config_file
from app.session import Conversation
from tests.days_work.test_review import commit, found, git
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.script import ACCEPT, DONE, call, plan, replace, shell
from tests.support.stages import at, text_of
from tests.support.talking_check import COMMAND, LINE, add_talking_check
from tests.web.browsing import TWO_EDITS, approve, ask, button, expect, send, task_box
from tests.web.support import EDIT, PATIENCE, Held

pytestmark = pytest.mark.slow


def texts(project):
    return [(project / name).read_text() for name in ("a.py", "b.py")]


def test_a_sub_agents_call_and_its_report_each_have_their_card(page, model):
    model.replies(
        call("explore", question="Who sets y?"), call("grep", pattern="y ="), "Only b does.", "In b."
    )
    send(page, "Where is y set?")
    outer, inner = page.locator(".tool").first, page.locator(".tool").last
    expect(outer).to_contain_text("Only b does.")
    expect(inner).to_contain_text("Search for y =")
    expect(inner).to_contain_text("b.py:1")


def test_files_and_commands_are_picked_from_a_list(page, model, project):
    write(project, {"docs/my notes.md": "The word is tangerine.\n"})
    write(config_file().parent, {"commands/where.md": "Where is the word in $ARGUMENTS ?\n"})
    page.keyboard.type("/wh")
    options = page.get_by_role("listbox").get_by_role("option")
    expect(options).to_have_count(1)
    page.keyboard.press("Tab")
    page.keyboard.type("@NOT")
    expect(options).to_have_text(["docs/my notes.md"])
    page.keyboard.press("Enter")
    expect(task_box(page)).to_have_value('/where @"docs/my notes.md" ')
    model.replies("Line one.")
    page.keyboard.press("Enter")
    expect(page.locator(".markdown")).to_contain_text("Line one.")
    assert "tangerine" in text_of(model.requests[-1])


def test_a_question_about_the_plan_is_answered_and_the_plan_waits(page, model):
    model.replies(plan("a.py"))
    send(page, "set x to 2")
    expect(button(page, "Approve")).to_be_visible()
    model.replies(at("plan", "Because x lives there."))
    send(page, "Why a.py?")
    expect(page.locator(".markdown").last).to_have_text("Because x lives there.")
    expect(button(page, "Approve")).to_be_enabled()
    expect(page.locator(".plan > h3").last).to_have_text("Do the task.")
    assert "Why a.py?" in model.prompt("plan", -1)


def test_words_steer_the_task_or_wait_for_the_next_and_can_be_taken_back(page, model):
    held = Held(replace("a.py", "1", "2"))
    model.replies(plan("a.py"), held, DONE, ACCEPT, "It is one.")
    approve(page, "set x to 2")
    assert held.reached.wait(PATIENCE)
    task_box(page).fill("What is z?")
    button(page, "Queue").click()
    button(page, "Take back").click()
    expect(task_box(page)).to_have_value("What is z?")
    task_box(page).fill("What is y in b.py?")
    page.keyboard.press("Alt+Enter")
    send(page, "keep the spaces")
    expect(page.locator("#waiting .words")).to_have_text(["What is y in b.py?", "keep the spaces"])
    held.release.set()
    expect(page.locator(".markdown").last).to_contain_text("It is one.")
    expect(page.locator(".task")).to_have_text(["set x to 2", "What is y in b.py?"])
    expect(page.locator("#waiting li")).to_have_count(0)
    assert "keep the spaces" in model.prompt("edit", -1)


def test_retry_goes_on_after_a_lost_server(page, model, project):
    model.replies(plan("a.py"), replace("a.py", "1", "2"), Reply("Half a", done_reason=None))
    approve(page, "set x to 2")
    expect(page.locator(".receipt")).to_contain_text("Retry resumes the task")
    model.replies(DONE, ACCEPT)
    button(page, "Retry").click()
    expect(button(page, "Undo")).to_be_visible()
    assert texts(project)[0] == "x = 2\n" and len(model.at("plan")) == 1


def test_the_last_task_is_edited_and_sent_in_place_of_itself(page, model, project):
    model.replies(*EDIT, plan("b.py"), replace("b.py", "1", "2"), DONE, ACCEPT)
    approve(page, "set x to 2")
    button(page, "Edit and resend").click()
    expect(task_box(page)).to_have_value("set x to 2")
    approve(page, "set y to 2")
    expect(button(page, "Undo")).to_be_visible()
    expect(page.locator(".taken-back .task")).to_have_text("set x to 2")
    assert texts(project) == ["x = 1\n", "y = 2\n"] and "set x to 2" not in model.prompt("plan", -1)


def test_one_file_is_undone_and_a_turn_is_taken_back_and_brought_back(page, model, project):
    model.replies(*TWO_EDITS)
    approve(page, "set x and y to 2")
    button(page, "Undo this file: b.py").click()
    expect(page.locator(".receipt .undone")).to_have_text("Undone: b.py")
    assert texts(project) == ["x = 2\n", "y = 1\n"]
    button(page, "Go back to before this").click()
    expect(page.locator(".taken-back")).to_be_visible()
    assert texts(project) == ["x = 1\n", "y = 1\n"]
    page.reload()
    button(page, "Bring back what was taken back").click()
    expect(page.locator(".taken-back")).to_have_count(0)
    assert texts(project) == ["x = 2\n", "y = 1\n"]


def test_a_finding_of_a_review_opens_its_line_and_can_be_fixed(page, model, project):
    git("init", "-q")
    commit()
    write(project, {"a.py": "x = 1 / 0\n"})
    model.replies(found(("a.py", 1, "high", "It divides by zero.")), plan("a.py"))
    button(page, "Review changes").click()
    page.locator(".receipt").get_by_role("link", name="a.py:1").click()
    expect(page.locator("#viewer .cited")).to_contain_text("x = 1 / 0")
    page.keyboard.press("Escape")
    button(page, "Fix finding 1").click()
    expect(button(page, "Approve")).to_be_visible()
    assert "divides by zero" in model.prompt("plan")


def test_a_background_process_is_listed_read_and_stopped(page, model, project):
    write(project, {"serve.py": "import time\nprint('listening', flush=True)\ntime.sleep(600)\n"})
    command = f"{sys.executable} serve.py"
    model.replies(plan("a.py"), shell(f"{command} &"), *EDIT[1:])
    approve(page, "set x to 2, with the server running")
    page.locator(".card", has_text="serve.py").get_by_role("button", name="Approve", exact=True).click()
    expect(button(page, "Undo")).to_be_visible()
    button(page, f"Output of {command}").click()
    expect(page.locator("#viewer .output")).to_contain_text("listening")
    page.keyboard.press("Escape")
    button(page, f"Stop {command}").click()
    expect(page.locator("#processes")).to_contain_text("stopped")


def test_run_shows_its_output_to_the_model_even_before_the_first_task(page, model):
    send(page, "/run echo tanger''ine")
    expect(page.locator(".aside .output")).to_contain_text("tangerine")
    model.replies("A fruit.")
    ask(page, "What is x in a.py?")
    page.reload()
    expect(page.locator(".aside:has(+ .run) .output")).to_contain_text("tangerine")
    assert "tangerine" in text_of(model.requests[-1])


@pytest.fixture
def many(project):
    for number in range(112):
        each = Conversation(f"c{number}", project)
        each.append({"type": "start", "run_id": "1", "task": f"Task {number}.", "workspace": str(project)})
        each.append({"type": "message", "content": "Die STRASSE" if number == 3 else "Nothing"})
        os.utime(each.log, (number, number))


def test_every_conversation_is_reached_by_paging_or_search(many, page):
    titles, seen = page.locator("#history a > span"), []
    for first in range(111, 0, -20):
        expect(titles.first).to_have_text(f"Task {first}.")
        seen += titles.all_inner_texts()
        button(page, "Older").dispatch_event("click")
    assert seen == [f"Task {number}." for number in reversed(range(112))]
    page.get_by_role("searchbox").fill("straße task")
    expect(titles).to_have_text(["Task 3."])
    page.get_by_role("searchbox").fill("absent")
    expect(page.get_by_text("Nothing matches.")).to_be_visible()


def test_a_running_check_shows_its_command_and_last_line(page, model, project, monkeypatch):
    seen = add_talking_check(project, monkeypatch)
    model.replies(*EDIT)
    send(page, "set x to 2")
    button(page, "Approve").click()
    expect(page.locator("#running-check")).to_have_text(f"$ {COMMAND} {LINE}")
    seen.touch()
    expect(page.locator(".outcome")).to_be_visible()
    expect(page.locator("#running-check")).to_be_hidden()
