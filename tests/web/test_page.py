"""The page, in real Chromium."""

import pytest

from app.core.config import load_settings
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.script import ACCEPT, BUGGY, DONE, FIXED, SMALL, TEST, call, code, plan, replace, route
from tests.support.stages import at
from tests.web.browsing import ask, button, expect, send
from tests.web.support import EDIT, PATIENCE, TOKEN, Held

pytestmark = pytest.mark.slow
HTML = '<img src="/x" onerror="window.ran = 1"><script>window.ran = 1</script>'


def test_ask_approve_see_the_diff_and_undo(page, model, project):
    edits = [replace("a.py", "1", "2"), call("write_file", path="c.sql", content="-- new\n")]
    model.replies(plan("a.py", "c.sql"), *edits, DONE, ACCEPT)
    send(page, "set x to 2, and add c.sql")
    expect(page.locator("[aria-current=step]")).to_have_text("Approve")
    expect(page.locator("#stepper .route")).to_have_text("Working on a change")
    button(page, "Approve").click()
    expect(page.locator(".receipt .diff summary code")).to_have_text(["a.py", "c.sql"])
    expect(page.locator(".receipt :is(.removed, .added) td:last-child")).to_have_text(
        ["x = 1", "x = 2", "-- new"]
    )
    assert (project / "a.py").read_text() == "x = 2\n"
    button(page, "Undo").click()
    expect(page.locator(".receipt")).to_contain_text("Undone: a.py, c.sql")
    assert ((project / "a.py").read_text(), (project / "c.sql").exists()) == ("x = 1\n", False)
    button(page, "Redo").click()
    expect(button(page, "Undo")).to_be_visible()
    assert (project / "a.py").read_text() == "x = 2\n"


def test_feedback_replans_and_reject_changes_nothing_by_keyboard_on_a_phone(page, model, project):
    page.set_viewport_size({"width": 360, "height": 700})
    model.replies(plan("a.py"), plan("b.py", objective="Change y instead."))
    send(page, "set the value to 2")
    expect(button(page, "Approve")).to_be_visible()
    page.keyboard.press("Enter")
    page.keyboard.type("use b.py\n")
    expect(page.locator(".plan").last).to_contain_text("Change y instead.")
    expect(button(page, "Reject")).to_be_visible()
    assert page.evaluate("[document.body, scroller].every((each) => each.scrollWidth <= 360)")
    for key in ("Shift+Tab", "Shift+Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".receipt .badge")).to_have_text("Rejected")
    expect(page.locator(".said, .verdict")).to_have_text(["use b.py", "Rejected"])
    assert "use b.py" in model.prompt("plan", 1) and (project / "b.py").read_text() == "y = 1\n"


def test_an_undo_that_meets_the_users_edit_asks_before_it_does_the_rest(page, model, project):
    model.replies(plan("a.py", "b.py"), replace("a.py", "1", "2"), replace("b.py", "1", "2"), DONE, ACCEPT)
    send(page, "set x and y to 2")
    button(page, "Approve").click()
    expect(button(page, "Undo")).to_be_visible()
    write(project, {"a.py": "x = 3\n"})
    button(page, "Undo").click()
    expect(page.locator(".receipt")).to_contain_text("Nothing was changed: your later edits in a.py")
    assert (project / "b.py").read_text() == "y = 2\n"
    button(page, "Do the rest").click()
    expect(page.locator(".receipt")).to_contain_text("Kept your later edits in: a.py")
    assert [(project / name).read_text() for name in ("a.py", "b.py")] == ["x = 3\n", "y = 1\n"]


def test_a_reload_mid_run_shows_everything_once(page, model):
    held = Held("It is done now.")
    model.replies(plan("a.py"), replace("a.py", "1", "2"), held, ACCEPT)
    send(page, "set x to 2")
    expect(button(page, "Approve")).to_be_visible()
    page.reload()
    button(page, "Approve").click()
    assert held.reached.wait(PATIENCE)
    page.reload()
    expect(page.locator("[aria-current=step]")).to_have_text("Edit")
    held.release.set()
    expect(button(page, "Undo")).to_be_visible()
    expect(page.locator(".task, .verdict, .markdown")).to_have_text(
        ["set x to 2", "Approved", "It is done now."]
    )
    expect(page.locator(".plan, .tool, .receipt")).to_have_count(3)


def test_html_from_the_user_a_model_or_a_file_stays_text(page, model, project):
    write(project, {"a.py": f"x = 1  # {HTML}\n"})
    reply = f"{HTML} ![p](https://example.com/p.png) [l](javascript:alert(1))\n\n```python\nif x: pass\n```"
    edit = Reply(
        reply,
        thinking=HTML,
        calls=[("replace_in_file", {"path": "a.py", "old_text": "x = 1", "new_text": "x = 2"})],
    )
    model.replies(plan("a.py", objective=HTML, risks=[HTML]), edit, DONE, ACCEPT | {"feedback": HTML})
    send(page, f"set x to 2 {HTML}")
    button(page, "Approve").click()
    expect(page.locator(".markdown pre .k").first).to_have_text("if")
    for place in (".task", "#title", "#history a", ".plan > h3", ".thought", ".markdown", ".receipt .added"):
        expect(page.locator(place).first).to_contain_text(HTML)
    expect(page.locator("main img, nav img, body script, a[href^=javascript]")).to_have_count(0)
    assert page.evaluate("window.ran") is None


def test_stop_resume_and_history(page, model):
    held = Held("Too late.")
    model.replies(held, "It is one.", "Hello.")
    send(page, "What is x in a.py?")
    assert held.reached.wait(PATIENCE)
    with page.expect_response("**/cancel"):
        button(page, "Stop").click()
    held.release.set()
    button(page, "Resume").click()
    expect(page.locator("[data-status=answered]")).to_be_visible()
    button(page, "New conversation").click()
    send(page, "hi")
    expect(page.locator(".markdown")).to_have_text("Hello.")
    page.get_by_role("link", name="What is x in a.py?").click()
    expect(page.locator(".markdown")).to_contain_text("It is one.")


def test_the_page_outlasts_a_restart_and_asks_for_a_token_it_lacks(page, server, serve, model):
    model.replies(*EDIT)
    send(page, "set x to 2")
    expect(button(page, "Approve")).to_be_visible()
    server.stop()
    expect(page.locator("#problem")).to_contain_text("connection is lost")
    serve(port=server.base_url.port)
    expect(page.locator("#problem")).to_be_hidden()
    page.evaluate("localStorage.setItem('token', 'from-the-last-server')")
    page.get_by_label("Token", exact=True).fill(TOKEN)
    page.keyboard.press("Enter")
    button(page, "Approve").click()
    expect(button(page, "Undo")).to_be_visible()


def test_candidates_fold_into_one_card(page, model, project):
    write(project, {"calc.py": BUGGY, "test_calc.py": TEST})
    model.capabilities, model.show = ["completion"], SMALL
    model.replies(route("failing_tests"), code(BUGGY.replace("a - b", "a * b")), code(FIXED))
    send(page, "Fix the failing test")
    button(page, "Approve").click()
    page.locator(".plan").get_by_role("button", name="Approve", exact=True).click()
    expect(page.locator(".receipt .badge")).to_have_text("Passed")
    expect(page.locator(".candidates > summary")).to_contain_text("Tried 2 candidates")
    expect(page.locator(".run > .tool")).to_have_count(0)
    expect(page.locator(".receipt .added")).to_contain_text("a + b")


def test_thinking_and_tool_calls_unfold_by_keyboard(page, model):
    model.replies(Reply(thinking="Let me look.", calls=[("read_file", {"path": "a.py"})]), "It is one.")
    send(page, "What is x in a.py?")
    expect(page.locator("[data-status=answered]")).to_be_visible()
    for card, inside, words in ((".thinking", ".thought", "Let me look."), (".tool", ".output", "x = 1")):
        expect(page.locator(inside)).to_be_hidden()
        page.locator(f"{card} summary").press("Enter")
        expect(page.locator(inside)).to_be_visible()
        expect(page.locator(inside)).to_contain_text(words)


def test_the_theme_follows_the_system_until_one_is_chosen(page):
    body, white = page.locator("body"), "rgb(255, 255, 255)"
    expect(body).to_have_css("background-color", white)
    page.emulate_media(color_scheme="dark")
    expect(body).not_to_have_css("background-color", white)
    button(page, "Theme: system").click()
    page.reload()
    expect(button(page, "Theme: light")).to_be_visible()
    expect(body).to_have_css("background-color", white)


def test_settings_tools_and_servers_are_changed_on_the_page(page, project):
    button(page, "Settings").click()
    expect(button(page, "Save")).to_be_in_viewport(ratio=1)
    page.get_by_label("Context window").fill("12")
    button(page, "Save").click()
    expect(page.locator("#settings-problem")).to_contain_text("context_window")
    page.get_by_label("Context window").fill("8192")
    button(page, "Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    button(page, "Tools").click()
    with page.expect_response(lambda response: response.request.method == "PATCH"):
        page.get_by_role("checkbox", name="delete_file").uncheck()
    settings = load_settings(project)
    assert (settings.context_window, settings.disabled_tools) == (8192, ("delete_file",))
    button(page, "MCP servers").click()
    page.get_by_label("Name", exact=True).fill("mine")
    page.get_by_label("Command or address").fill(str(project / "absent"))
    button(page, "Add").click()
    expect(page.locator(".entry")).to_contain_text("failed")
    button(page, "Remove mine").click()
    button(page, "Remove it").click()
    expect(page.get_by_text("No MCP servers yet.")).to_be_visible()


def test_the_models_question_takes_any_text_and_offers_no_approval(page, model, project):
    model.replies(at("plan", call("ask_user", question="To what?")), plan("a.py"))
    send(page, "change x")
    expect(page.get_by_role("group", name="Question")).to_contain_text("To what?")
    expect(button(page, "Approve")).to_have_count(0)
    send(page, "to 2")
    expect(button(page, "Approve")).to_be_visible()
    assert model.at("plan")[-1]["messages"][-1]["content"] == "to 2"


def test_a_damaged_log_is_named_and_the_rest_is_shown(page, model, home):
    model.replies("Hello there.")
    ask(page, "hi")
    [log] = home.glob("state/workspaces/*/conversations/*.jsonl")
    log.write_text(log.read_text().replace('"reasoning"', '"reasonimg"', 1))
    page.reload()
    expect(page.locator("#problem")).to_contain_text(f"{log} is damaged")
    expect(page.get_by_text("Hello there.")).to_be_visible()
