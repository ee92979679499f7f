"""Stopping, killing and resuming runs."""

import json
import resource
import signal
import time

import pytest

from app.core.paths import state_dir
from app.history.conversation import Conversation
from app.history.runs import Run
from app.schemas.events import Approval, CheckRun, ToolCall
from app.session import Session
from tests.support.crashes import Crasher
from tests.support.files import write
from tests.support.script import ACCEPT, BUGGY, DONE, FIXED, TEST, call, code, plan, replace, shell

pytestmark = pytest.mark.slow
SET_X = replace("a.py", "1", "2")
SLOW = "echo ran >> count.log; sleep 600"


def wait_for(path):
    deadline = time.monotonic() + 90
    while not (path.exists() and path.read_text()):
        assert time.monotonic() < deadline, f"{path} never appeared"
        time.sleep(0.02)


def session_that_stops_at(root, stops):
    events = []

    def listen(event):
        events.append(event)
        if stops(event):
            session.cancel()

    session = Session(Conversation.new(root), listen, yes=True)
    return session, events


def test_random_kills_lose_nothing_and_repeat_nothing(model, tmp_path):
    crasher = Crasher(model, tmp_path.resolve())
    assert all(crasher.trial(seed) for seed in range(6))


def test_a_command_cut_off_by_a_kill_is_unknown_and_not_run_again_unasked(project, model, start, invoke):
    model.replies(plan("a.py"), SET_X, shell(SLOW), shell(SLOW), DONE, ACCEPT)
    process = start("run", "--yes", "set x to 2")
    wait_for(project / "count.log")
    assert "still running" in invoke("run", "--continue").stderr
    process.kill()
    process.wait()
    output = invoke("run", "--continue", "--yes").stdout
    assert "outcome is unknown" in output and "nobody to ask" in output
    assert ((project / "count.log").read_text(), (project / "a.py").read_text()) == ("ran\n", "x = 2\n")


def test_ctrl_c_in_a_command_exits_130_and_an_undone_run_cannot_resume(project, model, start, invoke):
    model.replies(plan("a.py"), SET_X, shell(SLOW))
    process = start(
        "run",
        "--yes",
        "--json",
        "set x to 2",
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_for(project / "count.log")
    process.send_signal(signal.SIGINT)
    done = json.loads(process.communicate(timeout=90)[0].splitlines()[-1])
    assert (process.returncode, done["status"], done["usage"]["calls"]) == (
        130,
        "cancelled",
        len(model.requests),
    )
    invoke("undo")
    assert ((project / "a.py").read_text(), (project / "count.log").exists()) == ("x = 1\n", False)
    assert "no unfinished task" in invoke("run", "--continue").stderr


def test_after_a_cancel_in_a_tool_every_call_has_one_result_and_the_conversation_goes_on(project, model):
    session, events = session_that_stops_at(project, lambda event: isinstance(event, ToolCall))
    model.replies(plan("a.py"), SET_X, "In a.py:1.")
    assert session.send("set x to 2").status == "cancelled"
    assert session.send("Where is x set?").status == "answered"
    assert [event.type for event in events if event.type.startswith("tool")] == ["tool_call", "tool_error"]
    assert (project / "a.py").read_text() == "x = 1\n"


def test_a_cancel_takes_back_the_candidate_under_trial(project, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_STRATEGY", "rewrite")
    write(project, {"calc.py": BUGGY, "test_calc.py": TEST})
    stops = [True]
    session, events = session_that_stops_at(
        project, lambda event: event.type == "diff" and stops and stops.pop()
    )
    model.replies(plan("calc.py"), code(FIXED), ACCEPT)
    assert (session.send("Fix the failing test").status, (project / "calc.py").read_text()) == (
        "cancelled",
        BUGGY,
    )
    assert (session.resume().status, (project / "calc.py").read_text()) == ("passed", FIXED)
    assert sum(isinstance(event, CheckRun) and event.stage == "before" for event in events) == 1


def test_a_run_of_another_release_is_refused_and_undo_is_offered(project, model, invoke):
    session, _ = session_that_stops_at(project, lambda event: event.type == "tool_result")
    model.replies(plan("a.py"), SET_X)
    session.send("set x to 2")
    file = Run(project, session.conversation.run_ids()[0]).checkpoints
    file.rename(file.with_name("checkpoints-0.0.1.sqlite"))
    assert "mini-cursor undo" in invoke("run", "--continue").stderr
    assert (invoke("undo").exit_code, (project / "a.py").read_text()) == (0, "x = 1\n")


def test_resuming_with_the_server_down_keeps_the_run(project, model, invoke, monkeypatch, silent_url):
    session, _ = session_that_stops_at(project, lambda event: event.type == "tool_result")
    model.replies(plan("a.py"), SET_X, DONE, ACCEPT)
    session.send("set x to 2")
    monkeypatch.setenv("OLLAMA_HOST", silent_url)
    assert invoke("run", "--continue").exit_code == 2
    monkeypatch.setenv("OLLAMA_HOST", model.url)
    assert (invoke("run", "--continue").exit_code, (project / "a.py").read_text()) == (0, "x = 2\n")


def test_another_process_can_write_while_a_question_waits_and_both_edits_survive(project, model, start):
    write(project, {"a.py": "x = 1\ny = 5\n"})
    waiting = Session(Conversation.new(project), lambda event: None)
    model.replies(plan("a.py"), plan("a.py"), replace("a.py", "5", "6"), DONE, ACCEPT, SET_X, DONE, ACCEPT)
    question = waiting.send("set x to 2")
    assert isinstance(question, Approval)
    assert start("run", "--yes", "set y to 6").wait(90) == 0
    assert waiting.answer(question, "yes").status == "unchecked"
    assert (project / "a.py").read_text() == "x = 2\ny = 6\n"


@pytest.mark.parametrize("limit", [0, 400_000])
def test_a_full_disk_is_a_clear_error_with_the_files_as_before(project, model, start, limit):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    model.replies(plan("a.py", "b.txt"), SET_X, call("write_file", path="b.txt", content="word\n" * 200_000))
    process = start("run", "--yes", "set x to 2", preexec_fn=fill_disk)
    output = "".join(process.communicate(timeout=90))
    assert process.returncode in (1, 2) and "Cannot" in output and "Unexpected" not in output
    assert ((project / "a.py").read_text(), (project / "b.txt").exists()) == ("x = 1\n", False)


def test_stored_data_grows_linearly_over_150_steps_with_large_results(project, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_MAX_STEPS", "200")
    write(project, {"big.txt": "".join(f"{number} {'word ' * 20}\n" for number in range(400))})
    sizes = []

    def measure(event):
        if event.type == "tool_result":
            sizes.append(sum(file.stat().st_size for file in state_dir().rglob("*") if file.is_file()))

    model.replies(
        *[call("read_file", path="big.txt", start_line=line) for line in range(1, 151)], "In a.py:1."
    )
    assert Session(Conversation.new(project), measure).send("Where is x set?").status == "answered"
    assert len(sizes) == 150 and sizes[149] - sizes[99] < 1.2 * (sizes[99] - sizes[49]) < 2_000_000
    assert not list(state_dir().rglob("checkpoints-*"))
