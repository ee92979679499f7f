"""A restore removes only what the run made, and a run outlives its server and its folder's path."""

from pathlib import Path

import pytest

from app.core.errors import SetupError
from app.project.tracer import launch
from app.project.workspace import redo, snapshots, undo
from app.session import Conversation, Session, relocate
from tests.support.commands import git, needs_tracer, until_the_user_has_saved, untraced
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.script import ACCEPT, BUGGY, DONE, FIXED, TEST, plan, replace, route, run, shell
from tests.support.stages import at

pytestmark = pytest.mark.slow

SET_X, SET_Y = replace("a.py", "1", "2"), replace("b.py", "1", "2")
WRONG, WORSE = replace("calc.py", "a - b", "a * b"), replace("calc.py", "a * b", "a // b")


@pytest.fixture
def stubborn(model):
    model.fallback = lambda request: ACCEPT if request.get("format") else DONE
    return model


def test_what_the_user_saves_while_a_command_runs_outlives_a_failed_run(broken, stubborn, either_way):
    write(broken, {"notes.md": "old\n"})
    mine = {"notes.md": "old\nnew\n", "docs/draft.md": "a draft\n", "test_calc.py": f"{TEST}# mine\n"}
    command = shell(until_the_user_has_saved(broken, mine))
    stubborn.replies(plan("calc.py"), WRONG, shell("echo made > made.txt"), DONE, command, WORSE)
    ran = run("Fix the failing test")
    assert (ran.status, ran.result["changed_files"]) == ("failed", [])
    assert "Removed: made.txt" in ran.done["summary"]
    assert (broken / "calc.py").read_text() == BUGGY
    for step in (lambda root: None, redo, undo):
        step(broken)
        assert {path: (broken / path).read_text() for path in mine} == mine


def test_a_save_to_a_planned_file_outlives_a_restore(broken, stubborn, either_way):
    mine = f"{BUGGY}# my own words\n"
    stubborn.replies(plan("calc.py"), WRONG, DONE, shell(until_the_user_has_saved(broken, {"calc.py": mine})))
    assert run("Fix the failing test").status == "failed"
    assert (broken / "calc.py").read_text() == mine


@pytest.mark.parametrize("saved", [{".env": "A=2\n"}, {"test_other.py": "def test_other():\n    pass\n"}])
def test_a_right_run_does_not_fail_over_a_test_or_dotenv_that_the_user_saves(
    broken, stubborn, either_way, saved
):
    write(broken, {".env": "A=1\n", "test_other.py": "def test_other():\n    assert 1 + 1 == 2\n"})
    fix = replace("calc.py", "a - b", "a + b")
    stubborn.replies(plan("calc.py"), fix, shell(until_the_user_has_saved(broken, saved)))
    ran = run("Fix the failing test")
    assert ran.status != "failed" and ran.result["changed_files"] == ["calc.py"]
    undo(broken, partial=True)
    assert {path: (broken / path).read_text() for path in saved} == saved


@needs_tracer
def test_a_failed_run_gives_back_the_ignored_file_that_its_script_overwrote(broken, stubborn):
    write(broken, {".gitignore": "*.sqlite3\n", "dev.sqlite3": "rows", "seed.sh": "echo > dev.sqlite3"})
    stubborn.replies(plan("calc.py"), WRONG, shell("sh seed.sh"))
    assert "restored" in run("Fix the failing test").done["summary"]
    assert (broken / "dev.sqlite3").read_text() == "rows"


@needs_tracer
def test_a_run_names_the_ignored_file_that_it_overwrote_and_undo_covers_it_beside_a_commit(working, stubborn):
    write(working, {".gitignore": "*.sqlite3\n", "dev.sqlite3": "rows", "seed.sh": "echo > dev.sqlite3"})
    git(working, "init")
    command = "sh seed.sh; git add .; git -c user.name=t -c user.email=t@example.invalid commit -m seed"
    stubborn.replies(plan(commands=[command]), shell(command))
    assert "also changed dev.sqlite3" in run("Seed and commit").done["summary"]
    assert undo(working).files == ["dev.sqlite3"] and (working / "dev.sqlite3").read_text() == "rows"


def test_uncommitted_work_that_a_script_resets_away_can_be_had_back(broken, stubborn):
    write(broken, {"notes.md": "old\n", "back.sh": "git reset --hard HEAD~1"})
    for words in (["init"], ["add", "."], ["commit", "-m", "one"], ["commit", "--allow-empty", "-m", "two"]):
        git(broken, *words)
    write(broken, {"notes.md": "mine\n"})
    stubborn.replies(plan("calc.py"), shell("sh back.sh"), WRONG)
    summary = run("Fix the failing test").done["summary"]
    assert (Path(summary.rpartition(" are in ")[2].rstrip(".")) / "before/notes.md").read_text() == "mine\n"


@needs_tracer
@pytest.mark.parametrize("is_approved", [False, True])
def test_what_the_tests_overwrite_is_back_after_a_rejected_plan_or_an_undo(broken, stubborn, is_approved):
    writing = "open('dev.db', 'w').write('junk')\nopen('report.txt', 'w').close()\n"
    write(broken, {".gitignore": "*.db\n", "dev.db": "rows", "conftest.py": writing})
    stubborn.replies(route("failing_tests"), plan("calc.py"), replace("calc.py", "a - b", "a + b"))
    ran = run("Fix the failing test", True, is_approved)
    assert ran.result["changed_files"] == ["calc.py"] * is_approved
    assert bool(undo(broken)) == is_approved
    assert (broken / "dev.db").read_text() == "rows" and not (broken / "report.txt").exists()


def test_what_an_untraced_command_overwrote_can_be_had_back(broken, stubborn, monkeypatch):
    untraced(monkeypatch)
    write(broken, {"data.txt": "mine\n"})
    stubborn.replies(plan("calc.py"), WRONG, shell("n=data; echo other > $n.txt"))
    summary = run("Fix the failing test").done["summary"]
    assert (Path(summary.rpartition(" are in ")[2].rstrip(".")) / "before/data.txt").read_text() == "mine\n"


@needs_tracer
def test_a_test_that_a_command_weakens_on_the_sly_is_seen_and_restored(broken, stubborn):
    stubborn.replies(plan("calc.py"), shell("f=test; sed -i 's/== 5/== -1/' ${f}_calc.py"))
    assert run("Fix the failing test").status == "failed"
    assert (broken / "test_calc.py").read_text() == TEST


def test_a_test_that_changes_during_an_untraced_command_vouches_for_nothing(broken, stubborn, monkeypatch):
    untraced(monkeypatch)
    weaken = shell("f=test; sed -i 's/== 5/== 6/' ${f}_calc.py")
    stubborn.replies(plan("calc.py"), WRONG, weaken)
    ran = run("Fix the failing test")
    assert ran.status == "unchecked" and "test_calc.py changed during a command" in ran.done["summary"]


@needs_tracer
@pytest.mark.parametrize("answer", [False, True])
def test_a_person_is_asked_before_a_file_with_no_copy_changes(untested, stubborn, monkeypatch, answer):
    monkeypatch.setattr(launch, "MAX_BYTES", 1000)
    write(untested, {"huge.bin": "x" * 1001, "job.sh": "echo > huge.bin"})
    stubborn.replies(plan(commands=["sh job.sh"]), shell("sh job.sh"))
    ran = run("Run the job", True, answer)
    assert "huge.bin" in ran.questions[1]["summary"] and "no sandbox" not in ran.questions[1]["summary"]
    assert (untested / "huge.bin").read_text() == ("\n" if answer else "x" * 1001)


def test_yes_covers_no_untraced_command_in_a_folder_too_large_to_copy(untested, stubborn, monkeypatch):
    untraced(monkeypatch)
    monkeypatch.setattr(launch, "MAX_BYTES", 1000)
    write(untested, {"huge.bin": "x" * 1001, "job.sh": "echo > huge.bin"})
    stubborn.replies(plan(commands=["sh job.sh"]), shell("sh job.sh"))
    assert run("Run the job").status == "failed"
    assert (untested / "huge.bin").read_text() == "x" * 1001


def test_where_a_commands_changes_cannot_be_seen_nothing_passes(broken, stubborn, monkeypatch):
    untraced(monkeypatch)
    monkeypatch.setattr(snapshots, "MAX_LISTED", 1)
    stubborn.replies(plan("calc.py"), replace("calc.py", "a - b", "a + b"), shell("touch made"))
    ran = run("Fix the failing test", approve=lambda question: True)
    assert ran.status == "unchecked" and "too many files" in ran.text("notice")


@needs_tracer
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
