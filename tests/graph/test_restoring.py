"""A restore removes only what the run made, and a run outlives its server and its folder's path."""

import shlex
import threading
import time
from pathlib import Path

import pytest

from app.core.errors import SetupError
from app.project.workspace import redo, snapshots, undo
from app.session import Conversation, Session, relocate
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.script import ACCEPT, BUGGY, DONE, FIXED, TEST, plan, replace, run, shell
from tests.support.stages import at

pytestmark = pytest.mark.slow

SET_X, SET_Y = replace("a.py", "1", "2"), replace("b.py", "1", "2")
WRONG, WORSE = replace("calc.py", "a - b", "a * b"), replace("calc.py", "a * b", "a // b")


@pytest.fixture
def stubborn(model):
    model.fallback = lambda request: ACCEPT if request.get("format") else DONE
    return model


def while_the_user_saves(root, files):
    """A command that runs until the user has saved these files."""
    begun, saved = root / "node_modules/begun", root / "node_modules/saved"
    begun.parent.mkdir()

    def user():
        while not begun.exists():
            time.sleep(0.01)
        write(root, files)
        saved.touch()

    threading.Thread(target=user, daemon=True).start()
    return shell(
        f"touch {shlex.quote(str(begun))}; until [ -e {shlex.quote(str(saved))} ]; do sleep 0.02; done"
    )


def test_what_the_user_saves_while_a_command_runs_outlives_a_failed_run(broken, stubborn):
    write(broken, {"notes.md": "old\n"})
    mine = {"notes.md": "old\nnew\n", "docs/draft.md": "a draft\n"}
    command = while_the_user_saves(broken, mine)
    stubborn.replies(plan("calc.py"), WRONG, shell("echo made > made.txt"), DONE, command, WORSE)
    ran = run("Fix the failing test")
    assert (ran.status, ran.result["changed_files"]) == ("failed", [])
    assert "Removed: made.txt" in ran.done["summary"] and "docs/draft.md, notes.md" in ran.done["summary"]
    assert (broken / "calc.py").read_text() == BUGGY
    for step in (lambda root: None, redo, undo):
        step(broken)
        assert {path: (broken / path).read_text() for path in mine} == mine


def test_a_save_to_a_planned_file_that_a_restore_removes_can_be_had_back(broken, stubborn):
    mine = f"{BUGGY}# my own words\n"
    stubborn.replies(plan("calc.py"), WRONG, DONE, while_the_user_saves(broken, {"calc.py": mine}))
    summary = run("Fix the failing test").done["summary"]
    folder = Path(summary.rpartition(" are in ")[2].rstrip("."))
    assert [copy.read_text() for copy in folder.rglob("calc.py")] == [mine]


def test_what_a_command_overwrote_and_a_restore_leaves_can_be_had_back(broken, stubborn):
    write(broken, {"data.txt": "mine\n"})
    stubborn.replies(plan("calc.py"), WRONG, shell("n=data; echo other > $n.txt"))
    summary = run("Fix the failing test").done["summary"]
    assert (Path(summary.rpartition(" are in ")[2].rstrip(".")) / "before/data.txt").read_text() == "mine\n"


def test_a_test_that_a_command_weakens_in_a_huge_folder_is_seen_and_restored(broken, stubborn, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_BYTES", 1000)
    write(broken, {"a.dat": "a" * 900, "b.dat": "b" * 900})
    stubborn.replies(
        plan("calc.py"), shell("f=test; sed -i 's/== 5/== -1/' ${f}_calc.py; echo more >> a.dat")
    )
    ran = run("Fix the failing test")
    assert ran.status == "failed" and (broken / "test_calc.py").read_text() == TEST
    assert "Undo will not cover the changes to a.dat" in ran.text("notice")


def test_where_a_commands_changes_cannot_be_seen_nothing_passes(broken, stubborn, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_LISTED", 1)
    stubborn.replies(plan("calc.py"), replace("calc.py", "a - b", "a + b"), shell("touch made"))
    ran = run("Fix the failing test")
    assert ran.status == "unchecked" and "too many files" in ran.text("notice")


def test_an_ignored_dotenv_that_a_command_writes_on_the_sly_is_restored(untested, stubborn):
    write(untested, {".gitignore": ".env\n", ".env": "A=1\n"})
    stubborn.replies(plan("a.py"), SET_X, shell("n=env; echo B=2 >> .$n"))
    assert run("set x to 2").status == "failed"
    assert (untested / ".env").read_text() == "A=1\n"


@pytest.fixture
def session(untested):
    return Session(Conversation.new(untested), lambda event: None, yes=True)


@pytest.mark.parametrize(
    "loss", [[Reply("Half a", done_reason=None)], [Reply("upstream is gone", status=502)] * 3]
)
def test_a_run_that_loses_its_server_is_restored_and_goes_on_without_a_new_plan(session, model, loss):
    model.replies(plan("a.py", "b.py"), SET_X, *loss)
    lost = session.send("set x and y to 2")
    assert (lost.status, lost.resumable, lost.changed_files) == ("failed", True, [])
    assert (session.root / "a.py").read_text() == "x = 1\n"
    model.replies(SET_Y, DONE, ACCEPT)
    later = Session(Conversation.latest(session.root), lambda event: None, yes=True)
    assert later.resume().changed_files == ["a.py", "b.py"]
    assert len(model.at("plan")) == 1 and not later.unfinished_task()
    assert later.undo().files == ["a.py", "b.py"]


def test_it_does_not_go_on_over_what_the_user_wrote_meanwhile(session, model):
    model.replies(plan("a.py"), SET_X, Reply("Half a", done_reason=None))
    session.send("set x to 2")
    write(session.root, {"a.py": "x = 7\n"})
    with pytest.raises(SetupError, match=r"edited a\.py"):
        session.resume()
    assert (session.root / "a.py").read_text() == "x = 7\n"


@pytest.fixture
def moved(model, tmp_path):
    old = tmp_path.resolve() / "old"
    write(old, {"a.py": "x = 1\n", "b.py": "y = 1\n", "calc.py": FIXED})
    model.replies(plan("a.py"), SET_X, DONE, ACCEPT)
    Session(Conversation.new(old), lambda event: None, yes=True).send("set x to 2")
    return old.rename(old.with_name("new"))


def test_a_moved_folder_is_told_where_its_history_is(moved):
    events = []
    assert Session(Conversation.new(moved), events.append).undo() is None
    assert str(moved.with_name("old")) in events[0].content
    with pytest.raises(SetupError, match="mini-cursor relocate"):
        Conversation.latest(moved)


def test_one_command_brings_it_along_and_keeps_what_was_done_since(moved, model):
    events = []
    session = Session(Conversation.new(moved), events.append, yes=True)
    model.replies(plan("b.py"), SET_Y, DONE, ACCEPT)
    session.send("set y to 2")
    assert any("mini-cursor relocate" in each.content for each in events if each.type == "notice")
    assert relocate(moved, None) == moved.with_name("old")
    conversations = Conversation.all(moved)
    assert [(each.title(), each.root) for each in conversations] == [
        ("set y to 2", moved),
        ("set x to 2", moved),
    ]
    assert [session.undo().files, session.undo().files] == [["b.py"], ["a.py"]]
    with pytest.raises(SetupError, match="Give its old path"):
        relocate(moved, None)


@pytest.mark.parametrize("stop_at", ["route", "plan", "tool_call", "tool_result", "check", "review"])
def test_a_run_that_is_stopped_at_any_step_resumes_and_repeats_nothing(working, model, stop_at):
    stops = [stop_at]

    def stop_once(event):
        if event.type in stops:
            stops.clear()
            session.cancel()

    session = Session(Conversation.new(working), stop_once, yes=True)
    calls = [*replace("calc.py", "a + b", "b + a").calls, *shell("echo ran >> log").calls]
    model.replies(at("plan", Reply(calls=calls)), DONE)
    assert session.send("Change the order in add").status == "cancelled"
    done = session.resume()
    assert (done.status, done.changed_files) == ("passed", ["calc.py", "log"])
    assert (working / "log").read_text() == "ran\n"
    results = [message for message in model.at("edit")[-1]["messages"] if message["role"] == "tool"]
    assert len(results) == len(calls)
