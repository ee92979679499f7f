"""The page keeps the reader's place: in the list, in the conversation and in a selection."""

import os
import threading

import pytest

from app.schemas.events import Done
from app.session import Conversation
from tests.support.files import write
from tests.support.model_server import Handler
from tests.support.script import ACCEPT, DONE, plan, replace
from tests.web.browsing import ask, button, expect, send
from tests.web.support import PATIENCE

pytestmark = pytest.mark.slow
PHONE = {"width": 360, "height": 640}
PARAGRAPHS = "\n\n".join(f"Paragraph {number}." for number in range(60))
PAUSE = "and so on " * 12 + "@"
"""Long enough that the words before it are not held back to be searched for secrets."""
SELECT = """(element, words) => {
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (!texts.nextNode().data.includes(words));
  const [node, start] = [texts.currentNode, texts.currentNode.data.indexOf(words)];
  getSelection().setBaseAndExtent(node, start, node, start + words.length);
}"""


@pytest.fixture
def many(project):
    for number in range(250):
        each = Conversation(f"c{number}", project)
        each.append({"type": "start", "run_id": "1", "task": f"Task {number}.", "workspace": str(project)})
        each.append(Done(status="answered").model_dump())
        os.utime(each.log, (number, number))


@pytest.fixture
def go_on(monkeypatch):
    """The model's reply pauses before its `@`, until this event is set."""
    event, send_whole = threading.Event(), Handler._send

    def send_in_two(handler, body, *more, **options):
        if options.get("kind") != "application/x-ndjson" or "@" not in body:
            return send_whole(handler, body, *more, **options)
        cut = body.rindex("\n", 0, body.index("@")) + 1
        send_whole(handler, body[:cut], *more, **options)
        event.wait(PATIENCE)
        handler.wfile.write(body[cut:].encode())

    monkeypatch.setattr(Handler, "_send", send_in_two)
    yield event
    event.set()


def row(page, number):
    return page.get_by_role("link", name=f"Task {number}.")


def next_frames(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def test_a_drawer_that_opens_as_the_window_narrows_stays_open_until_it_widens(page):
    page.evaluate("addEventListener('resize', () => menu.click(), {once: true})")
    page.set_viewport_size(PHONE)
    next_frames(page)
    expect(button(page, "New conversation")).to_be_focused()
    expect(page.locator("main")).to_have_js_property("inert", True)
    page.set_viewport_size({"width": 1280, "height": 720})
    expect(page.locator("main")).to_have_js_property("inert", False)


def test_escape_empties_the_search_and_then_closes_the_drawer(many, page):
    page.set_viewport_size(PHONE)
    button(page, "Menu").click()
    page.get_by_role("searchbox").fill("absent")
    expect(page.get_by_text("Nothing matches.")).to_be_visible()
    page.keyboard.press("Escape")
    expect(row(page, 249)).to_be_visible()
    expect(page.get_by_role("searchbox")).to_have_value("")
    page.keyboard.press("Escape")
    expect(button(page, "Menu")).to_be_focused()


def test_older_opens_at_its_top_and_the_list_stays_with_the_open_conversation(many, page, model):
    row(page, 230).scroll_into_view_if_needed()
    button(page, "Older").click()
    expect(row(page, 229)).to_be_in_viewport()
    row(page, 210).click()
    page.reload()
    expect(row(page, 210)).to_be_in_viewport()
    button(page, "Newer").click()
    expect(row(page, 249)).to_be_in_viewport()
    page.set_viewport_size(PHONE)
    page.goto(page.url.replace("=c210", "=c11"))
    expect(page.locator("#history [aria-current]")).to_be_attached()
    button(page, "Menu").click()
    expect(row(page, 11)).to_be_in_viewport()
    page.keyboard.press("Escape")
    model.replies("Hello.")
    ask(page, "hi")
    expect(page.locator("#history a > span").first).to_have_text("Task 11.")


@pytest.mark.parametrize(("width", "height"), [(667, 320), (844, 390)])
def test_a_phone_on_its_side_shows_several_rows_and_every_control(many, page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    button(page, "Menu").click()
    for shown in (row(page, 246), button(page, "Older"), button(page, "Settings")):
        expect(shown).to_be_in_viewport(ratio=1)


def test_each_next_edit_comes_into_view(page, model, project):
    names = [f"f{number}.py" for number in range(3)]
    write(project, dict.fromkeys(names, "x = 1\n"))
    longer = "\n".join(f"value_{number} = 1" for number in range(12))
    steps = [f"Step {number}." for number in range(12)]
    model.replies(
        plan(*names, steps=steps), *(replace(name, "x = 1", longer) for name in names), DONE, ACCEPT
    )
    send(page, "set the values")
    button(page, "Approve, and show each edit").dblclick()
    for name in names:
        card = page.locator(".card:not(.plan)", has_text=name)
        approval = card.get_by_role("button", name="Approve", exact=True)
        expect(approval).to_be_in_viewport(ratio=1)
        approval.click()
    expect(button(page, "Undo")).to_be_in_viewport()


@pytest.mark.parametrize(
    "begun",
    [
        "First.\n\nThe chosen words are here",
        "- `x` has chosen words",
        "Now **the chosen words",
        "```python\nx = 1  # chosen words\ny = 2",
    ],
    ids=["paragraph", "list that gains paragraphs", "emphasis that closes", "code"],
)
def test_a_selection_outlasts_the_rest_of_the_reply(page, model, go_on, begun):
    model.replies(f"{begun} {PAUSE} more**\n\n- Second\n\n{PARAGRAPHS}")
    send(page, "hi")
    reply = page.locator(".markdown:not(.plain)")
    expect(reply).to_contain_text("chosen words")
    reply.evaluate(SELECT, "chosen words")
    next_frames(page)
    go_on.set()
    expect(reply).to_contain_text("Paragraph 59.")
    next_frames(page)
    assert page.evaluate("getSelection().toString()") == "chosen words"
    expect(reply.get_by_text("chosen words")).to_be_in_viewport()


def test_a_reader_who_has_scrolled_up_stays_there_through_new_text_and_a_reload(page, model, go_on):
    model.replies(f"{PARAGRAPHS}\n\n{PAUSE}\n\nThe end.")
    send(page, "hi")
    paragraph = page.get_by_text("Paragraph 20.", exact=True)
    expect(page.get_by_text("Paragraph 59.", exact=True)).to_be_in_viewport()
    paragraph.scroll_into_view_if_needed()
    next_frames(page)
    go_on.set()
    expect(page.locator("[data-status=answered]")).to_be_attached()
    expect(paragraph).to_be_in_viewport()
    page.reload()
    expect(paragraph).to_be_in_viewport()
    model.replies("Hello.")
    send(page, "hi again")
    expect(page.get_by_text("Hello.")).to_be_in_viewport()
