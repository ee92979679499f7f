"""A task that a terminal runs, as the page and the API show it."""

import subprocess
import sys
from pathlib import Path

import pytest

from app.session import Conversation, Session
from tests.support.script import ACCEPT, DONE, plan, replace
from tests.web.browsing import button, expect
from tests.web.support import EDIT, PATIENCE, Held

pytestmark = pytest.mark.slow
MAIN = Path(__file__).parents[2] / "main.py"
RUNNING = "Running in a terminal"


@pytest.fixture
def terminal(page, model, project):
    """A process that is held before its edit, and again after it. The page has opened its conversation."""
    before, after = Held(replace("a.py", "1", "2")), Held(DONE)
    model.replies(plan("a.py"), before, after, ACCEPT)
    command = [sys.executable, MAIN, "run", "--yes", "set x to 2"]
    with subprocess.Popen(command, cwd=project, stdin=subprocess.DEVNULL) as process:
        try:
            assert before.reached.wait(PATIENCE)
            page.get_by_role("link", name="Running").click()
            expect(page.get_by_text(RUNNING)).to_be_visible()
            yield process, before, after
        finally:
            process.kill()
            before.release.set()
            after.release.set()


def test_a_terminals_task_reads_running_and_the_page_follows_it_to_its_end(page, terminal):
    _, before, after = terminal
    expect(button(page, "Resume")).to_be_hidden()
    before.release.set()
    expect(page.locator(".tool > summary")).to_contain_text("Edit a.py +1")
    after.release.set()
    expect(button(page, "Undo")).to_be_visible()
    expect(page.get_by_text(RUNNING)).to_have_count(0)
    expect(page.locator("#history")).not_to_contain_text("Running")
    expect(page.locator(".plan, .tool, .receipt")).to_have_count(3)


def test_a_killed_terminals_task_reads_unfinished_and_resumes_here(page, model, project, terminal):
    terminal[0].kill()
    expect(page.locator("#history")).to_contain_text("Unfinished")
    expect(page.get_by_text(RUNNING)).to_have_count(0)
    model.script[:] = EDIT[1:]
    button(page, "Resume").click()
    expect(button(page, "Undo")).to_be_visible()
    assert (project / "a.py").read_text() == "x = 2\n"


def test_activity_changes_when_another_process_asks_and_ends_and_not_in_between(server, model, project):
    def activity():
        return server.get("/activity").json()["changed"]

    model.replies(*EDIT)
    session, seen = Session(Conversation.new(project), lambda event: None), [activity()]
    question = session.send("set x to 2")
    seen.append(activity())
    assert server.state(session.conversation.id) == "waiting"
    assert activity() == seen[-1]
    session.answer(question, "yes")
    assert len({*seen, activity()}) == 3
