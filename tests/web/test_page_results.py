"""A result on the page shows what is on disk, and each step back has its way forward."""

import sys

import pytest

from app.schemas.events import Done
from app.session import Conversation
from tests.support.files import write
from tests.support.script import ACCEPT, DONE, call, plan, replace, shell
from tests.web.browsing import TWO_EDITS, approve, ask, button, expect, send
from tests.web.support import EDIT

pytestmark = pytest.mark.slow


def texts(project):
    return [(project / name).read_text() for name in ("a.py", "b.py")]


def diffs(page):
    return page.locator(".receipt .diff .path")


def finish(page, model, task, *replies):
    before = page.locator(".receipt").count()
    model.replies(*replies)
    approve(page, task)
    expect(
        page.locator(".receipt").nth(before).get_by_role("button", name="Undo", exact=True)
    ).to_be_visible()


def go_back(page):
    button(page, "Go back to before this").last.click()
    expect(page.locator(".taken-back")).to_have_count(1)


def bring_back_after_another_undo(page):
    go_back(page)
    page.locator(".receipt").first.get_by_role("button", name="Undo", exact=True).click()
    expect(page.locator(".receipt").first).to_contain_text("Undone: a.py")
    button(page, "Bring back what was taken back").click()


def test_a_stopped_command_has_its_files_listed_and_undone(page, model, project):
    script = "import time\nopen('a.py', 'w').write('x = 2\\n')\ntime.sleep(600)\n"
    write(project, {"slow.py": script})
    model.replies(plan("a.py"), shell(f"{sys.executable} slow.py"))
    approve(page, "set x to 2 with the script")
    page.locator(".card", has_text="slow.py").get_by_role("button", name="Approve", exact=True).click()
    while texts(project)[0] != "x = 2\n":
        expect(button(page, "Stop")).to_be_visible()
    button(page, "Stop").click()
    for _ in ("live", "from the log"):
        expect(diffs(page)).to_have_text(["a.py"])
        expect(page.locator(".receipt")).not_to_contain_text("--continue")
        page.reload()
    button(page, "Undo").click()
    expect(page.locator(".receipt .undone")).to_have_text("Undone: a.py")
    assert texts(project)[0] == "x = 1\n"


def test_a_file_undone_around_the_users_edit_reads_undone_and_can_be_redone(page, model, project):
    write(project, {"a.py": "x = 1\n\nz = 0\n"})
    finish(page, model, "set x and y to 2", *TWO_EDITS)
    write(project, {"a.py": "x = 2\n\nz = 9\n"})
    button(page, "Undo this file: a.py").click()
    expect(page.locator(".receipt .undone")).to_have_text("Undone: a.py")
    expect(diffs(page)).to_have_text(["b.py"])
    expect(button(page, "Redo")).to_be_focused()
    assert texts(project) == ["x = 1\n\nz = 9\n", "y = 2\n"]
    button(page, "Redo").click()
    expect(page.locator(".receipt .added td:last-child")).to_have_text(["x = 2", "y = 2"])
    expect(button(page, "Redo")).to_be_hidden()


def test_a_line_that_the_user_overwrote_is_never_shown_as_the_runs(page, model, project):
    finish(page, model, "set x and y to 2", *TWO_EDITS)
    write(project, {"a.py": "x = 3\n"})
    page.reload()
    expect(page.locator(".receipt")).to_contain_text("Edited again since, so no diff is shown: a.py")
    for verb, shown in (("Undo", []), ("Redo", ["b.py"])):
        button(page, verb).click()
        button(page, "Do the rest").click()
        expect(page.locator(".receipt")).to_contain_text("Kept your later edits in: a.py")
        page.reload()
        expect(page.locator(".receipt")).to_contain_text("Your version stayed: a.py")
        expect(diffs(page)).to_have_text(shown)
    assert texts(project) == ["x = 3\n", "y = 2\n"]


def test_a_turn_is_brought_back_after_another_run_was_undone(page, model, project):
    finish(page, model, "set x to 2", *EDIT)
    finish(page, model, "set y to 2", plan("b.py"), replace("b.py", "1", "2"), DONE, ACCEPT)
    bring_back_after_another_undo(page)
    expect(page.locator(".taken-back")).to_have_count(0)
    assert texts(project) == ["x = 1\n", "y = 2\n"]


def test_a_turn_that_builds_on_an_undone_run_says_so(page, model, project):
    finish(page, model, "set x to 2", *EDIT)
    finish(page, model, "set x to 3", plan("a.py"), replace("a.py", "2", "3"), DONE, ACCEPT)
    bring_back_after_another_undo(page)
    expect(page.locator("#problem")).to_contain_text("another task, or its undo, has changed a.py")
    button(page, "Redo").click()
    expect(page.locator(".receipt").first.locator(".diff")).to_be_visible()
    button(page, "Bring back what was taken back").click()
    expect(page.locator(".taken-back")).to_have_count(0)
    assert texts(project)[0] == "x = 3\n"


@pytest.mark.parametrize("changes_a_file", [True, False])
def test_redo_brings_a_turn_back_after_a_question_elsewhere(page, model, project, changes_a_file):
    if changes_a_file:
        finish(page, model, "set x to 2", *EDIT)
    else:
        model.replies("It is one.")
        ask(page, "What is x in a.py?")
    before, address = texts(project), page.url
    go_back(page)
    button(page, "New conversation").click()
    model.replies("Hello.")
    ask(page, "hi")
    page.goto(address)
    expect(page.locator(".taken-back")).to_have_count(1)
    send(page, "/redo")
    expect(page.locator(".run:not(.taken-back)")).to_have_count(1)
    assert texts(project) == before


def test_one_redo_takes_back_the_undo_of_a_move(page, model, project):
    edits = [call("move_file", path="a.py", new_path="c.py"), replace("b.py", "1", "2")]
    finish(page, model, "rename a.py, and set y", plan("a.py", "b.py", "c.py"), *edits, DONE, ACCEPT)
    button(page, "Undo this file: c.py").click()
    expect(page.locator(".receipt .undone")).to_have_text("Undone: a.py, c.py")
    assert sorted(file.name for file in project.glob("*.py")) == ["a.py", "b.py"]
    button(page, "Redo").click()
    expect(diffs(page)).to_have_text(["b.py", "a.py → c.py"])
    expect(button(page, "Redo")).to_be_hidden()
    assert sorted(file.name for file in project.glob("*.py")) == ["b.py", "c.py"]


def test_a_hundred_answers_ask_for_no_changes(page, server, model, project):
    long = Conversation.new(project)
    for number in range(100):
        long.append({"type": "start", "run_id": str(number), "task": "hi", "workspace": str(project)})
        long.append(Done(status="answered").model_dump(mode="json"))
    asked = set()
    page.on("request", lambda request: request.url.endswith("/changes") and asked.add(request.url))
    page.goto(f"{server.url}/?conversation={long.id}")
    expect(page.locator(".run")).to_have_count(100)
    finish(page, model, "set x to 2", *EDIT)
    assert len(asked) == 1
