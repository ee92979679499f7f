"""On the page an action goes to the folder that is shown, happens once, and is reported as it went."""

import re
import sys

import pytest

from app.session import Conversation
from tests.support.files import write
from tests.support.script import ACCEPT, BUGGY, DONE, TEST, plan, replace, shell
from tests.support.stages import at
from tests.web.browsing import approve, ask, button, expect, held_requests, send, task_box
from tests.web.support import EDIT, PATIENCE, TOKEN, Held

pytestmark = pytest.mark.slow


@pytest.fixture
def server(serve, other):
    return serve(other)


def test_the_chosen_folder_survives_a_reload_and_is_named_throughout(page, model, project, other):
    page.get_by_label("Folder").select_option(label="other")
    page.reload()
    model.replies(*EDIT)
    approve(page, "set x to 2")
    expect(button(page, "Undo")).to_be_visible()
    expect(page.locator("#here, .plan .where code, .receipt .where code")).to_have_text(["other"] * 3)
    assert [(folder / "a.py").read_text() for folder in (project, other)] == ["x = 1\n", "x = 2\n"]
    button(page, "New conversation").click()
    page.reload()
    expect(page.locator("#here")).to_have_text("other")


def test_a_released_link_opens_in_its_conversations_folder(page, server, model, other):
    model.replies("Hello.")
    stream = server.chat("hi", workspace=str(other))
    stream.rest()
    page.goto(f"{server.url}/?conversation={stream.conversation}")
    expect(page.locator("#here")).to_have_text("other")
    expect(page).to_have_url(re.compile("workspace=.*other"))


def test_a_folder_that_is_no_longer_served_takes_no_task(page, server, model, project):
    page.goto(f"{server.url}/?workspace={project.with_name('gone')}")
    expect(page.locator("#problem")).to_contain_text("was not started with")
    send(page, "set x to 2")
    expect(task_box(page)).to_have_value("set x to 2")
    assert model.requests == []


def test_a_double_click_sends_approves_and_undoes_once(page, model, project):
    model.replies(*EDIT)
    task_box(page).fill("set x to 2")
    button(page, "Send").dblclick(delay=150)
    button(page, "Approve").dblclick(delay=150)
    button(page, "Undo").dblclick(delay=150)
    expect(button(page, "Redo")).to_be_visible()
    expect(page.locator("#problem")).to_be_hidden()
    assert (project / "a.py").read_text() == "x = 1\n" and len(model.at("plan")) == 1


def test_a_slow_reply_shows_at_once_and_a_second_press_repeats_nothing(page, model):
    model.replies(*EDIT)
    approve(page, "set x to 2")
    held = held_requests(page, "**/undo?*")
    for _ in range(3):
        button(page, "Undo").dispatch_event("click")
    expect(page.locator(".receipt [role=status]")).to_have_text("Working…")
    page.wait_for_timeout(200)
    assert len(held) == 1
    held[0].continue_()
    expect(button(page, "Redo")).to_be_visible()


def test_stop_shows_at_once_and_resume_happens_once(page, model):
    silent = Held("Too late.")
    model.replies(silent, "It is one.")
    send(page, "What is x in a.py?")
    assert silent.reached.wait(PATIENCE)
    held = held_requests(page, "**/cancel")
    button(page, "Stop").click()
    expect(page.locator("#status")).to_have_text("Stopping…")
    page.wait_for_timeout(200)
    held[0].continue_()
    button(page, "Resume").dblclick(delay=150)
    expect(page.locator(".markdown")).to_contain_text("It is one.")
    expect(page.locator("#problem")).to_be_hidden()
    silent.release.set()


def test_what_is_typed_survives_a_reload(page):
    task_box(page).fill("half a thought")
    page.reload()
    expect(task_box(page)).to_have_value("half a thought")


def test_a_command_that_fails_gets_no_tick_and_a_test_that_never_ran_no_dot(page, model):
    failing = f"{sys.executable} -c 'raise SystemExit(3)'"
    model.replies(plan("a.py"), replace("a.py", "1", "2"), shell(failing), shell("ls"), DONE, ACCEPT)
    approve(page, "set x to 2")
    page.locator(".card", has_text="SystemExit").get_by_role("button", name="Approve", exact=True).click()
    expect(button(page, "Undo")).to_be_visible()
    for _ in ("live", "from the log"):
        expect(page.locator(".tool > summary .mark")).to_have_text(["✓", "✕", "✓"])
        expect(page.locator("#stepper li", has_text="Test")).to_have_class("skipped")
        page.reload()


def test_a_command_whose_outcome_is_not_on_record_gets_no_verdict(page, server, project):
    old = Conversation.new(project)
    command = {"id": "1", "name": "run_terminal_command"}
    old.append({"type": "start", "run_id": "1", "task": "build it", "workspace": str(project)})
    old.append({"type": "tool_call", **command, "arguments": {"command": "make"}})
    old.append({"type": "tool_result", **command, "content": "Exit code 2."})
    old.append({"type": "tool_call", **command, "arguments": {"command": "make install"}})
    page.goto(f"{server.url}/?conversation={old.id}")
    expect(page.get_by_role("img", name="no verdict")).to_have_count(2)


def test_a_failing_attempt_is_red_and_its_receipt_follows_the_files(page, model, project):
    write(project, {"calc.py": BUGGY, "test_calc.py": TEST})
    model.replies(plan("calc.py"), replace("calc.py", "a - b", "a * b"))
    model.usual["edit"] = DONE
    model.fallback = "I do not know."
    approve(page, "Fix the failing test", trusting=True)
    expect(button(page, "Restore the files")).to_be_visible()
    expect(page.locator("#stepper li", has_text="Test")).to_have_class(re.compile("failed"))
    button(page, "Restore the files").click()
    expect(page.locator(".receipt")).to_contain_text("The files were restored")
    button(page, "Apply the best attempt").click()
    expect(page.locator(".receipt")).to_contain_text("The best attempt is applied")
    expect(page.locator(".receipt")).not_to_contain_text("were restored")
    button(page, "Undo").click()
    expect(page.locator(".receipt")).to_contain_text("The files were restored")


def test_the_sidebar_follows_a_task_in_the_background(page, model):
    held = Held(plan("a.py"))
    model.replies(at("plan", held))
    send(page, "set x to 2")
    expect(page.locator("#history")).to_contain_text("Running")
    button(page, "New conversation").click()
    held.release.set()
    expect(page.locator("#history")).to_contain_text("Needs you")


def test_a_wrong_token_is_called_wrong_and_the_whole_link_is_taken(page, server, model):
    model.replies(*EDIT)
    page.evaluate("localStorage.clear()")
    page.goto(server.url)
    page.get_by_label("Token", exact=True).fill("not-the-token")
    page.keyboard.press("Enter")
    expect(page.locator("#unlock")).to_contain_text("refused that token")
    page.get_by_label("Token", exact=True).fill(f" {server.url}/#token={TOKEN} ")
    page.keyboard.press("Enter")
    page.wait_for_url("**/?workspace=*")
    approve(page, "set x to 2")
    expect(button(page, "Undo")).to_be_visible()


def test_a_declined_token_is_not_asked_for_again_by_polling(page):
    page.evaluate("localStorage.clear()")
    page.locator("#unlock").get_by_role("button", name="Cancel").click()
    for _ in range(2):
        page.wait_for_event("response", lambda response: response.url.endswith("/activity"))
    expect(page.locator("#unlock")).to_be_hidden()
    send(page, "hi")
    expect(page.locator("#unlock")).to_be_visible()


def test_a_token_from_another_tab_unlocks_this_one(browser, server):
    with browser.new_context() as context:
        locked = context.new_page()
        locked.goto(server.url)
        expect(locked.locator("#unlock")).to_be_visible()
        context.new_page().goto(f"{server.url}/#token={TOKEN}")
        locked.wait_for_url("**/?workspace=*")
        expect(locked.locator("#unlock")).to_be_hidden()


def test_the_keyboard_keeps_its_place(page, model):
    model.replies("Hello.")
    ask(page, "hi")
    button(page, "New conversation").click()
    page.get_by_role("link", name="hi").press("Enter")
    expect(task_box(page)).to_be_focused()
    folders = page.get_by_label("Folder")
    folders.focus()
    for key, name in (("ArrowDown", "other"), ("ArrowUp", folders.locator("option").first.inner_text())):
        page.keyboard.press(key)
        expect(page.locator("#here")).to_have_text(name)
        expect(folders).to_be_focused()
    page.set_viewport_size({"width": 360, "height": 700})
    button(page, "Menu").press("Enter")
    for _ in range(12):
        page.keyboard.press("Tab")
        assert not page.evaluate("Boolean(document.activeElement.closest('main'))")
    page.keyboard.press("Escape")
    expect(button(page, "Menu")).to_be_focused()
