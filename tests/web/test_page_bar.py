"""What stands beside the box: the mode, the model, the window, images, servers and the commands."""

import re
import sys

import pytest

from app.core.config import save_settings
from app.core.images import MAX_BYTES
from tests.support.images import as_base64, picture, seen
from tests.support.script import call, plan
from tests.support.stages import text_of
from tests.web.browsing import approve, ask, button, expect, send, task_box
from tests.web.support import EDIT, PATIENCE, Held

pytestmark = pytest.mark.slow
HAND_OVER = """([kind, data]) => {
  const files = new DataTransfer();
  files.items.add(new File([Uint8Array.from(atob(data), (each) => each.charCodeAt())], "shot.png"));
  const options = { bubbles: true, cancelable: true, clipboardData: files, dataTransfer: files };
  task.dispatchEvent(kind === "paste" ? new ClipboardEvent(kind, options) : new DragEvent(kind, options));
}"""


def pick(page, name, data):
    with page.expect_file_chooser() as chooser:
        button(page, "Attach an image").click()
    chooser.value.set_files({"name": name, "mimeType": "image/png", "buffer": data})


def window_use(page):
    return int(re.match(r"\d+", page.locator("#window-use").inner_text().strip())[0])


def test_the_mode_switch_holds_for_its_conversation_and_its_fork(page, model):
    mode = page.get_by_role("combobox", name="Mode", exact=True)
    model.replies(plan("a.py"))
    mode.select_option("plan")
    send(page, "set x to 2")
    expect(page.locator(".receipt")).to_contain_text("Plan mode stops at the plan.")
    button(page, "Fork").click()
    expect(page.locator("#title")).to_have_text("Fork: set x to 2")
    page.reload()
    expect(mode).to_have_value("plan")
    button(page, "New conversation").click()
    expect(mode).to_have_value("ask")


def test_the_models_name_is_current_once_settings_is_closed(page):
    button(page, "qwen3:8b").click()
    save_settings({"model": "other:9b"})
    page.locator("#close-settings").click()
    expect(page.locator("#model-name")).to_have_text("other:9b")


def test_the_windows_use_outlasts_a_reload_and_falls_with_compact(page, model):
    model.replies("A long answer. " + " ".join(f"word{number}" for number in range(900)))
    ask(page, "What is x?")
    page.reload()
    expect(page.locator("#window-use")).to_be_visible()
    before = window_use(page)
    model.fallback = "The user asked about x."
    button(page, "Compact").click()
    expect(page.locator(".aside .summary")).to_have_text("The user asked about x.")
    expect(page.locator("#window-use")).not_to_contain_text(f"{before}%")
    assert window_use(page) < before
    model.fallback = None
    model.replies("It is one.")
    ask(page, "And y?")
    assert "word800" not in text_of(model.requests[-1])
    page.reload()
    expect(page.locator(".run").first.locator(".summary")).to_have_text("The user asked about x.")


def test_images_are_pasted_dropped_picked_removed_and_shown(page, model):
    model.capabilities.append("vision")
    held = Held(call("read_file", path="a.py"))
    model.replies(held, "Boxes.")
    page.evaluate(HAND_OVER, ["paste", as_base64(picture((40, 40)))])
    page.evaluate(HAND_OVER, ["drop", as_base64(picture((50, 50)))])
    pick(page, "big.bmp", picture((900, 700), "bmp"))
    expect(page.locator("#images canvas")).to_have_count(3)
    page.reload()
    button(page, "Remove image 2").click()
    send(page, "What are these?")
    assert held.reached.wait(PATIENCE)
    page.evaluate(HAND_OVER, ["paste", as_base64(picture((60, 60)))])
    with page.expect_response("**/steer"):
        send(page, "and this")
    held.release.set()
    expect(page.locator("[data-status=answered]")).to_be_visible()
    page.reload()
    expect(page.locator(".task")).to_have_text("What are these?")
    expect(page.locator(".run > .pictures canvas")).to_have_count(2)
    expect(page.locator("#images li")).to_have_count(0)
    first, big, last = (image.size for image in seen(model.at("answer")[-1]))
    assert (first, big[0] > big[1] > 60, last) == ((40, 40), True, (60, 60))


def test_a_bad_or_huge_file_is_refused_by_name(page, tmp_path):
    pick(page, "notes.png", b"no image")
    expect(page.locator("#problem")).to_contain_text(re.compile(r"notes\.png is not attached.*damaged"))
    with (huge := tmp_path / "huge.png").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    page.locator("#image-files").set_input_files(huge)
    expect(page.locator("#problem")).to_have_text("huge.png is not attached. It is over 30 MB.")
    expect(page.locator("#images li")).to_have_count(0)


def test_a_dev_server_has_a_link_and_commands_read_and_stop_it(page, server):
    send(page, f"/run {sys.executable} -u -m http.server 0 --bind 127.0.0.1 &")
    link = page.locator("#processes a")
    expect(link).to_have_text(re.compile(r"http://(localhost|127\.0\.0\.1):\d+"))
    assert "a.py" in page.request.get(link.get_attribute("href")).text()
    send(page, "/ps 1")
    expect(page.locator("#viewer .output")).to_contain_text("Serving HTTP")
    page.keyboard.press("Escape")
    send(page, "/stop all")
    expect(page.locator("#processes")).to_contain_text("stopped")
    expect(link).to_have_count(0)


def test_diff_copy_rewind_and_fork_work_as_commands(page, model, project):
    model.replies(*EDIT)
    approve(page, "set x to 2")
    expect(button(page, "Compact")).to_be_visible()
    send(page, "/diff")
    expect(page.locator("#viewer .added")).to_contain_text("x = 2")
    page.keyboard.press("Escape")
    send(page, "/copy")
    expect(page.locator("#status")).to_have_text("Copied the last answer.")
    assert page.evaluate("navigator.clipboard.readText()") == "Done."
    send(page, "/rewind 1")
    button(page, "Bring back what was taken back").click()
    expect(page.locator(".taken-back")).to_have_count(0)
    send(page, "/fork")
    expect(page.locator("#title")).to_have_text("Fork: set x to 2")
    expect(task_box(page)).to_have_value("")


def test_resume_takes_a_correction_which_the_transcript_shows(page, model):
    held = Held("Too late.")
    model.replies(held, "Eins.")
    send(page, "What is x?")
    assert held.reached.wait(PATIENCE)
    button(page, "Stop").click()
    expect(button(page, "Resume")).to_be_visible()
    held.release.set()
    send(page, "/resume in German")
    expect(page.locator("[data-status=answered]")).to_be_visible()
    expect(page.locator("#transcript")).to_contain_text("in German")
    assert "in German" in model.prompt("answer", -1)


def test_a_mode_chosen_before_the_first_task_outlasts_a_reload(page, model):
    page.locator("#mode").select_option("plan")
    expect(page.locator("#status")).to_contain_text("The mode is plan.")
    page.reload()
    expect(page.locator("#mode")).to_have_value("plan")
    model.replies(plan("a.py"))
    send(page, "set x to 2")
    expect(page.locator(".receipt")).to_contain_text("Plan mode stops at the plan.")


def test_a_restart_that_forgets_that_mode_shows_it_and_takes_the_task(page, serve, server, model):
    page.locator("#mode").select_option("auto")
    expect(page.locator("#status")).to_contain_text("The mode is auto.")
    server.stop()
    serve(port=server.base_url.port)
    page.reload()
    expect(page.locator("#model-name")).to_have_text("qwen3:8b")
    expect(page.locator("#mode")).to_have_value("ask")
    model.replies("Hello.")
    ask(page, "hi")
