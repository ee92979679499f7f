"""Commands that are typed in the page's box."""

import subprocess

import pytest

from tests.days_work.test_review import commit, git
from tests.support.files import write
from tests.web.browsing import TWO_EDITS, approve, button, expect, send
from tests.web.support import EDIT, PATIENCE, Held

pytestmark = pytest.mark.slow


def test_queue_adds_a_task_and_clear_drops_those_that_wait(page, model):
    model.replies(held := Held("One."), "Three.")
    send(page, "What is x?")
    assert held.reached.wait(PATIENCE)
    send(page, "/queue What is y?")
    expect(page.locator("#waiting .words")).to_have_text("What is y?")
    send(page, "/queue clear")
    expect(page.locator("#status")).to_have_text("Dropped: What is y?")
    send(page, "/queue What is z?")
    expect(page.locator("#waiting .words")).to_have_text("What is z?")
    held.release.set()
    expect(page.locator(".markdown")).to_have_text(["One.", "Three."])
    expect(page.locator(".task")).to_have_text(["What is x?", "What is z?"])


def test_run_shows_its_output_while_a_plan_waits(page, model):
    model.replies(*EDIT)
    send(page, "set x to 2")
    expect(button(page, "Approve")).to_be_visible()
    send(page, "/run cat a.py")
    expect(page.locator(".aside .output")).to_contain_text("x = 1")
    button(page, "Approve").click()
    expect(button(page, "Compact")).to_be_visible()
    expect(page.locator(".aside")).to_have_count(1)


def test_tools_and_servers_open_their_tabs(page):
    for command, inside in (("/tools", "read_file"), ("/servers", "No MCP servers yet.")):
        send(page, command)
        expect(page.locator("#panel")).to_contain_text(inside)
        page.keyboard.press("Escape")


def test_commit_asks_and_then_commits_the_conversations_changes(page, model, project):
    git("init", "-q")
    git("config", "user.name", "t")
    git("config", "user.email", "t@example.invalid")
    commit()
    model.replies(*EDIT)
    approve(page, "set x to 2")
    expect(button(page, "Undo")).to_be_visible()
    write(project, {"b.py": "y = 9\n"})
    model.replies({"message": "Set x to 2"})
    approve(page, "/commit")
    expect(page.locator(".receipt").last).to_contain_text("Committed")
    shown = subprocess.check_output(["git", "show", "--name-only", "--format=%s"], text=True)
    assert shown == "Set x to 2\n\na.py\n"


def test_undo_partial_leaves_the_file_that_the_user_overwrote(page, model, project):
    model.replies(*TWO_EDITS)
    approve(page, "set x and y to 2")
    expect(button(page, "Compact")).to_be_visible()
    write(project, {"a.py": "x = 3\n"})
    send(page, "/undo")
    expect(page.locator("#status")).to_have_text(
        "Nothing was changed: your later edits in a.py are in the way."
    )
    send(page, "/undo partial")
    expect(page.locator(".receipt .undone")).to_have_text(["Undone: b.py", "Your version stayed: a.py"])
    assert [(project / name).read_text() for name in ("a.py", "b.py")] == ["x = 3\n", "y = 1\n"]
