"""How the page shows calls, a sub-agent's work, a language server's errors, plans and cut replies."""

import shutil
import sys

import pytest

from app.extensions.diagnostics import watch
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.script import ACCEPT, DONE, call, plan, replace, shell
from tests.web.browsing import approve, ask, button, expect, send
from tests.web.support import EDIT, Held

pytestmark = pytest.mark.slow
MINUS = "\N{MINUS SIGN}"


def live_and_stored(page):
    yield
    page.reload()
    yield


def test_calls_and_the_route_read_as_in_the_terminal(page, model, project):
    write(project, {"cart.py": "total = 1\n"})
    edits = [replace("cart.py", "absent", "2"), replace("cart.py", "total = 1", "a = 1\nb = 2\nc = 3")]
    model.replies(plan("cart.py"), call("grep", pattern="total +1"), *edits, DONE, ACCEPT)
    approve(page, "split the total")
    titles = ["Search for total +1 in the project✓", "Edit cart.py✕", f"Edit cart.py +3 {MINUS}1✓"]
    for _ in live_and_stored(page):
        expect(button(page, "Undo")).to_be_visible()
        expect(page.locator(".tool > summary")).to_have_text(titles)
        expect(page.locator("#stepper .route")).to_have_text("Working on a change")


def test_a_sub_agents_work_is_grouped_under_its_call(page, model):
    report = Held("Only b does.")
    search = Reply(thinking="Let me search.", calls=[("grep", {"pattern": "y ="})])
    model.replies(
        call("explore", question="Who sets y?"), search, call("read_file", path="b.py"), report, "In b."
    )
    send(page, "Where is y set?")
    card = page.locator(".run > .tool")
    expect(card.locator("> summary")).to_contain_text("Sub-agent, 2 steps: Read b.py")
    report.release.set()
    for _ in live_and_stored(page):
        expect(card.locator("> summary")).to_have_text("Explore: Who sets y?Sub-agent, 2 steps✓")
        card.locator("> summary").click()
        steps = ["ThinkingLet me search.", "Search for y = in the project✓", "Read b.py✓"]
        expect(card.locator(".substeps summary")).to_have_text(steps)
        expect(card.get_by_text("Only b does.")).to_be_visible()


@pytest.mark.skipif(not shutil.which("ty"), reason="needs ty")
def test_a_real_language_servers_errors_stand_with_the_edit(page, model, project, monkeypatch):
    monkeypatch.delenv("MINI_CURSOR_DIAGNOSTICS")
    monkeypatch.setattr(watch, "WAIT_SECONDS", 25)
    write(project, {"a.py": "print(older)\nx = 1\n", "notes.txt": "New errors:\nb.py:1: Only text\n"})
    edits = [replace("a.py", "x = 1", "x = totl"), replace("a.py", "totl", "2")]
    model.replies(plan("a.py"), *edits, call("read_file", path="notes.txt"), DONE, ACCEPT)
    approve(page, "set x to 2")
    for _ in live_and_stored(page):
        expect(button(page, "Undo")).to_be_visible()
        expect(page.locator(".diagnostics li")).to_have_count(1)
        expect(page.locator(".plan + .tool + .diagnostics li")).to_contain_text("totl")
    page.locator(".diagnostics").get_by_role("link", name="a.py:2").click()
    expect(page.locator("#viewer .cited")).to_contain_text("x = 2")


def test_a_plans_words_are_markdown_and_its_files_and_commands_are_literal(page, model):
    command = "echo  *a* `b` _c_"
    words = {
        "objective": "Rename `x`",
        "steps": ["Write **this**:\n```python\nif y:\n    pass", "Keep __init__ as it is."],
        "risks": ["`y` is <b>taken</b>"],
    }
    model.replies(plan("a.py", "_new_.py", commands=[command], **words))
    send(page, "rename x")
    card = page.locator(".plan")
    expect(card.locator("h3 > code")).to_have_text("x")
    expect(card.locator("ol > li strong")).to_have_text("this")
    expect(card.locator("ol > li pre .k").first).to_have_text("if")
    expect(card.locator("ol > li").last).to_have_text("Keep __init__ as it is.")
    expect(card.locator(".risks li")).to_have_text("y is <b>taken</b>")
    assert card.locator(".chips code").all_inner_texts() == ["a.py", "_new_.py", command]


@pytest.mark.parametrize("fence", ["```", "~~~~"])
def test_the_sources_of_a_reply_that_the_server_cut_inside_code_are_links(page, model, fence):
    model.capabilities = ["completion"]
    model.replies(Reply(f"It is in a.py:\n\n{fence}python\nif x:\n    pass", done_reason="length"))
    ask(page, "What is x in @a.py ?")
    for _ in live_and_stored(page):
        expect(page.get_by_text("The reply was cut off")).to_be_visible()
        expect(page.locator(".markdown p", has_text="Sources:").get_by_role("link")).to_contain_text("a.py:1")
        expect(page.locator(".markdown pre")).to_have_count(1)


def test_an_approved_plan_reads_done_at_the_first_command_and_a_notice_has_code(page, model):
    command = f"{sys.executable} -u -m http.server 0 --bind 127.0.0.1"
    model.replies(plan("a.py"), shell(f"{command} &"), *EDIT[1:])
    approve(page, "set x to 2")
    for _ in live_and_stored(page):
        expect(page.get_by_role("heading", name="Command", exact=True)).to_be_visible()
        expect(page.get_by_role("listitem", name="Approve: done")).to_be_visible()
    button(page, "Approve").click()
    expect(page.locator(".line.muted code")).to_contain_text("http.server")
