"""The header, the conversation and the box share the window at any size."""

import pytest

from tests.support.images import picture
from tests.support.script import plan
from tests.web.browsing import button, expect, send, task_box

pytestmark = pytest.mark.slow


@pytest.fixture
def at_plan(page, model):
    model.replies(plan("a.py"))
    send(page, "set x to 2, and " + "keep the rest as it is " * 5)
    expect(button(page, "Approve")).to_be_visible()


def test_the_header_is_one_line_with_room_for_the_title(page, at_plan):
    for width in (1280, 1100, 961, 800, 600):
        page.set_viewport_size({"width": width, "height": 720})
        expect(button(page, "Review changes")).to_be_in_viewport(ratio=1)
        title, review = page.locator("#title").bounding_box(), page.locator("#review").bounding_box()
        assert title["width"] > 90 and abs(title["y"] - review["y"]) < 10, width


def test_a_full_tray_and_images_leave_a_third_to_the_conversation(page, at_plan):
    for number in range(6):
        send(page, f"/queue Task {number}")
        expect(page.locator("#waiting li")).to_have_count(number + 1)
    files = [{"name": "a.png", "mimeType": "image/png", "buffer": picture((side, 90))} for side in (90, 300)]
    page.locator("#image-files").set_input_files(files)
    expect(page.locator("#images canvas")).to_have_count(2)
    for width, height in ((667, 320), (844, 390), (360, 640)):
        page.set_viewport_size({"width": width, "height": height})
        for shown in (button(page, "Send answer"), page.locator("#status"), page.locator("#tray")):
            expect(shown).to_be_in_viewport(ratio=1)
        assert page.locator("#scroller").bounding_box()["height"] > height * 0.32


def test_the_box_grows_with_its_words_when_the_window_narrows(page):
    task_box(page).fill("These words fit one line of a wide window, and need more on a phone.")
    page.set_viewport_size({"width": 360, "height": 640})
    page.wait_for_function("() => task.scrollHeight === task.clientHeight && task.clientHeight > 50")
    assert task_box(page).bounding_box()["height"] > 50
