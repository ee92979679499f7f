"""axe-core on every screen, wide and at a phone's width, light and dark."""

import os
import sys
from pathlib import Path

import pytest

from app.core.paths import config_file
from app.tools.mcp_servers import save_server
from tests.support.files import write
from tests.support.images import picture
from tests.support.model_server import Reply
from tests.support.script import ACCEPT, BUGGY, DONE, TEST, call, plan, replace, shell
from tests.support.stages import at
from tests.web.browsing import approve, ask, button, expect, send, task_box
from tests.web.support import PATIENCE, Held

pytestmark = pytest.mark.slow
REPLY = """It is in [calc.py](calc.py), at calc.py:3. See https://example.com/docs.

```python
@cache
def add(a: int, b=1.5):  # the sum
    raise ValueError("no")
```

| Name | Line |
|---|--:|
| `add` | 1 |
"""


@pytest.fixture
def server(serve, other):
    return serve(other)


@pytest.fixture(scope="module")
def axe():
    scripts = (Path(folder).parent / "axe-core/axe.min.js" for folder in os.get_exec_path())
    found = next(filter(Path.is_file, scripts), None) or pytest.skip("no axe-core beside a .bin on PATH")
    return found.read_text()


def screens(page, model, project):
    """Goes through the page, and names each screen once it shows."""

    def sidebar(name):
        if button(page, "Menu").is_visible() and not button(page, name).is_visible():
            button(page, "Menu").click()
        return button(page, name)

    yield "welcome"
    write(project, {"calc.py": BUGGY, "test_calc.py": TEST, "serve.py": "import time\ntime.sleep(600)\n"})
    look = Reply(thinking="Let me look.", calls=[("read_file", {"path": "calc.py"})])
    model.replies(call("explore", question="Where is add?"), look, "In calc.py.", REPLY)
    ask(page, "Where is add defined?")
    page.locator(".run > .tool > summary").click()
    page.locator(".substeps .tool > summary").click()
    yield "answer"
    page.get_by_role("link", name="calc.py:3").click()
    expect(page.locator("#viewer .k").first).to_be_visible()
    yield "viewer"
    page.keyboard.press("Escape")
    task_box(page).fill("/")
    expect(page.get_by_role("listbox")).to_be_visible()
    yield "suggestions"
    fix = [shell(f"{sys.executable} serve.py &"), replace("calc.py", "a - b", "a + b"), DONE, ACCEPT]
    model.replies(at("plan", call("ask_user", question="Which test do you mean?")), plan("calc.py"), *fix)
    send(page, "Fix the failing test")
    expect(button(page, "Approve")).to_be_visible()
    yield "permission"
    button(page, "Approve").click()
    expect(page.get_by_text("Which test do you mean?").last).to_be_visible()
    task_box(page).fill("test_add")
    yield "question"
    button(page, "Send answer").click()
    expect(page.locator(".plan fieldset")).to_be_visible()
    task_box(page).fill("Then add a test for negative numbers")
    button(page, "Queue").click()
    expect(button(page, "Take back")).to_be_visible()
    yield "plan"
    button(page, "Take back").click()
    button(page, "Approve").click()
    page.locator(".card", has_text="serve.py").get_by_role("button", name="Approve", exact=True).click()
    page.locator(".receipt .added").scroll_into_view_if_needed()
    expect(page.locator(".receipt .added .k")).to_be_visible()
    yield "receipt"
    button(page, "Go back to before this").last.click()
    expect(page.locator(".taken-back")).to_be_visible()
    yield "taken back"
    settings = sidebar("Settings")
    yield "sidebar"
    save_server("time", {"command": "uvx mcp-server-time", "disabled": True})
    settings.click()
    for tab, inside in (("Model", "select[aria-label]"), ("Tools", ".entry"), ("MCP servers", ".entry b")):
        button(page, tab).click()
        expect(page.locator(f"#panel {inside}").first).to_be_visible()
        yield tab
    page.evaluate("localStorage.setItem('token', 'stale')")
    expect(page.locator("#unlock")).to_be_visible()
    yield "token"


def more_screens(page, model, project):
    """The other questions and results, a full tray, and the warnings of Settings."""
    send(page, "/help")
    expect(page.locator("#viewer dt").first).to_be_visible()
    yield "help"
    page.keyboard.press("Escape")
    send(page, f"/run {sys.executable} -u -m http.server 0 --bind 127.0.0.1 &")
    expect(page.locator("#processes a")).to_be_visible()
    held = Held(replace("a.py", "1", "2"))
    model.replies(plan("a.py", "b.py"), held, replace("b.py", "1", "2"), DONE)
    send(page, "set x and y to 2")
    button(page, "Approve, and show each edit").click()
    assert held.reached.wait(PATIENCE)
    send(page, "be brief")
    page.locator("#image-files").set_input_files(
        {"name": "a.png", "mimeType": "image/png", "buffer": picture((40, 40))}
    )
    expect(page.locator("#images canvas, #waiting li")).to_have_count(2)
    yield "running"
    button(page, "Remove image 1").click()
    held.release.set()
    for name in ("a.py", "b.py"):
        page.locator(".card:not(.plan)", has_text=name).get_by_role("button", name="Approve").click()
    expect(button(page, "Undo this file: a.py")).to_be_visible()
    yield "two files"
    button(page, "Undo this file: a.py").click()
    button(page, "Edit and resend").click()
    expect(button(page, "Redo")).to_be_visible()
    yield "undone, and editing"
    button(page, "Send it as a new task").click()
    model.fallback = "The user set `x` and `y`."
    button(page, "Compact").click()
    expect(page.locator(".summary code")).to_have_count(2)
    model.fallback = None
    yield "summary"
    write(project, {"calc.py": BUGGY, "test_calc.py": TEST})
    model.replies(plan("calc.py"), replace("calc.py", "a - b", "a * b"))
    model.usual["edit"] = DONE
    approve(page, "Fix the failing test", trusting=True)
    expect(page.locator(".question .output")).to_contain_text("assert 6 == 5")
    yield "stuck"
    button(page, "Restore the files").click()
    expect(button(page, "Apply the best attempt")).to_be_visible()
    send(page, "/hepl")
    expect(page.locator("#problem")).to_be_visible()
    yield "failed, and a refusal"
    save_server("time", {"command": "uvx mcp-server-time", "disabled": True})
    send(page, "/servers")
    button(page, "Remove time").click()
    page.get_by_label("Name", exact=True).fill("other")
    page.keyboard.press("Escape")
    expect(button(page, "Discard them")).to_be_visible()
    yield "removing, with unsaved edits"
    button(page, "Discard them").click()
    write(config_file().parent, {config_file().name: 'max_steps = "many"\n'})
    send(page, "/settings")
    expect(button(page, "Comment out line 1")).to_be_visible()
    yield "bad config"


@pytest.mark.parametrize("width", [1280, 360])
@pytest.mark.parametrize("tour", [screens, more_screens])
def test_axe_finds_nothing_serious(page, model, project, axe, tour, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.evaluate(axe)
    faults = []
    for screen in tour(page, model, project):
        assert page.evaluate(f"[document.body, scroller].every((each) => each.scrollWidth <= {width})"), (
            screen
        )
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
            found = page.evaluate("axe.run({resultTypes: ['violations']}).then((all) => all.violations)")
            serious = [each for each in found if each["impact"] in ("serious", "critical")]
            faults += [
                (screen, scheme, each["id"], node["html"]) for each in serious for node in each["nodes"]
            ]
    assert faults == []
