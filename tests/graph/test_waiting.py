"""Checks cost little waiting: they run beside the model, are reused, or do not run at all."""

import os
import threading
import time

import pytest

from app.core.paths import workspace_state_dir
from app.schemas.events import Progress
from app.session import Conversation, Session
from tests.support.files import is_private, write
from tests.support.script import ACCEPT, DONE, FIXED, SMALL, TEST, code, plan, replace, run, shell
from tests.support.stages import at

pytestmark = pytest.mark.slow

SWAP, SWAP_BACK = replace("calc.py", "a + b", "b + a"), replace("calc.py", "b + a", "a + b")
HELD = f"""{TEST}

def test_held():
    import pathlib, time
    litter = pathlib.Path("litter.txt")
    litter.write_text("begun")
    while pathlib.Path("hold.log").exists():
        time.sleep(0.02)
    litter.unlink()
"""


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running():
    return any(thread.name == "baseline" for thread in threading.enumerate())


def once(condition, reply):
    """The model takes until then to reply."""
    return lambda request: until(condition) or reply


def slow_plan(*files):
    return at("plan", once(lambda: not is_running(), plan(*files)))


def stages(ran):
    return [check["stage"] for check in ran.of("check")]


def was_reused(ran):
    (before,) = [check for check in ran.of("check") if check["stage"] == "before"]
    return before["seconds"] == 0


@pytest.fixture(autouse=True)
def no_thread_outlives_its_run():
    yield
    assert not is_running()


@pytest.fixture
def held(working):
    """Its tests do not end while the file `hold.log` exists."""
    write(working, {"test_calc.py": HELD, "hold.log": "", ".gitignore": "*.log\n"})
    return working


@pytest.fixture
def second_turn(working, model):
    model.replies(slow_plan("calc.py"), SWAP, DONE, ACCEPT)
    assert not was_reused(run("swap the operands"))
    model.replies(slow_plan("calc.py"), SWAP_BACK, DONE, ACCEPT)
    return working


def trusting_session(root, model, listener=lambda event: None):
    session = Session(Conversation.new(root), listener, flags={"test_command": "python -m pytest"})
    model.replies(at("plan", once((root / "litter.txt").exists, plan("calc.py"))))
    return session


def test_the_baseline_runs_while_the_model_plans(working, model):
    model.replies(slow_plan("calc.py"), SWAP, DONE, ACCEPT)
    ran = run("swap the operands")
    kinds = [event["type"] for event in ran.events]
    assert ran.status == "passed" and stages(ran) == ["before", "after"]
    assert kinds.index("plan") < kinds.index("check") < kinds.index("tool_call")


def test_untrusted_checks_wait_for_the_users_yes(working, model):
    model.replies(plan("calc.py"))
    ran = run("swap the operands", lambda question: "yes" if is_running() else "no")
    assert ran.status == "rejected" and not ran.of("check")


def test_plan_mode_runs_no_checks(working, model):
    model.replies(slow_plan("calc.py"))
    assert not run("swap the operands", flags={"mode": "plan"}).of("check")


def test_the_first_edit_stops_the_baseline_which_is_made_up_for_once(held, model):
    litter = held / "litter.txt"

    def release(request):
        assert not is_running() and not litter.exists()
        (held / "hold.log").unlink()
        return DONE

    wrong, right = replace("calc.py", "a + b", "a * b"), replace("calc.py", "a * b", "b + a")
    model.replies(at("plan", once(litter.exists, plan("calc.py"))), wrong, release, right, DONE, ACCEPT)
    ran = run("swap the operands")
    assert ran.status == "passed" and stages(ran) == ["stopped", "before", "after", "after"]
    assert [check["ok"] for check in ran.of("check")[1:]] == [True, False, True]
    assert all(check["seconds"] > 0 for check in ran.of("check"))


def test_a_command_that_only_reads_leaves_the_baseline_running(held, model):
    looks = at("plan", once((held / "litter.txt").exists, shell("ls")))
    release = at("plan", lambda request: (held / "hold.log").unlink() or slow_plan("calc.py").reply(request))
    model.replies(looks, release, SWAP, DONE, ACCEPT)
    assert stages(run("swap the operands")) == ["before", "after"]


def test_a_save_while_the_plan_is_read_is_not_blamed_on_the_change(working, model):
    def save(question):
        write(working, {"test_calc.py": f"{TEST}\n\ndef test_other():\n    assert False\n"})
        return "yes"

    model.replies(slow_plan("calc.py"), SWAP, DONE, ACCEPT)
    ran = run("swap the operands", save, flags={"test_command": "python -m pytest"})
    assert ran.status == "passed" and "failing before too" in ran.done["not_checked"][0]


@pytest.mark.parametrize("ending", ["reject", "leave", "close", "another task"])
def test_a_plan_that_is_not_approved_leaves_nothing_of_its_baseline(held, model, ending):
    session = trusting_session(held, model)
    question = session.send("swap the operands")
    assert is_running()
    model.replies("It adds.")
    {
        "reject": lambda: session.answer(question, "no"),
        "leave": session.leave,
        "close": session.close,
        "another task": lambda: session.send("what does add do?", "analysis"),
    }[ending]()
    assert not is_running() and not (held / "litter.txt").exists()


def test_a_stop_while_the_model_plans_ends_the_baseline(held, model):
    session = Session(Conversation.new(held), lambda event: None, yes=True)
    model.replies(at("plan", lambda request: until((held / "litter.txt").exists) or session.cancel() or ""))
    assert session.send("swap the operands").status == "cancelled"
    assert not is_running() and not (held / "litter.txt").exists()


def test_a_baseline_that_ends_leaves_the_question_open_and_silent(held, model):
    events = []
    session = trusting_session(held, model, events.append)
    question = session.send("swap the operands")
    (held / "hold.log").unlink()
    until(lambda: not is_running())
    assert events[-1] == question == session.open_question()
    session.leave()
    model.replies(SWAP, DONE, ACCEPT)
    again = Session(session.conversation, events.append, flags=session.flags)
    assert again.answer(again.resume(), "yes").status == "passed"


def test_a_small_models_edit_that_breaks_a_test_is_judged_against_the_old_code(working, model):
    model.capabilities, model.show = ["completion"], SMALL
    model.fallback = code(FIXED.replace("a + b", "sum((a, a))"))
    ran = run("use sum in add, in calc.py")
    assert (ran.status, (working / "calc.py").read_text()) == ("failed", FIXED)


def test_a_follow_up_reuses_the_last_result(second_turn):
    ran = run("swap them back")
    assert ran.status == "passed" and stages(ran) == ["before", "after"] and was_reused(ran)
    assert all(map(is_private, (workspace_state_dir(second_turn) / "results").iterdir()))


def test_debugging_reuses_the_result_from_before_an_undone_turn(broken, model):
    fix = [plan("calc.py"), replace("calc.py", "a - b", "a + b"), DONE, ACCEPT]
    model.replies(*fix)
    run("Fix the failing test")
    Session(Conversation.new(broken), lambda event: None).undo()
    model.replies(*fix)
    ran = run("Fix the failing test")
    assert was_reused(ran) and ran.done["proved_by"] == ["test_calc.py::test_add"]


@pytest.mark.parametrize("doubt", ["data", "ignored file", "variable", "package", "damage", "age"])
def test_any_doubt_runs_the_baseline_again(second_turn, monkeypatch, doubt):
    stored = list((workspace_state_dir(second_turn) / "results").iterdir())
    {
        "data": lambda: write(second_turn, {"rates.csv": "1"}),
        "ignored file": lambda: write(second_turn, {".env": "MODE=on"}),
        "variable": lambda: monkeypatch.setenv("APP_MODE", "on"),
        "package": lambda: write(second_turn, {"node_modules/left/index.js": ""}),
        "damage": lambda: [file.write_bytes(b'\xff{"check"') for file in stored],
        "age": lambda: [os.utime(file, (0, 0)) for file in stored],
    }[doubt]()
    ran = run("swap them back")
    assert ran.status == "passed" and not was_reused(ran)


@pytest.mark.parametrize("task", ["reword README.md", "reword the readme"])
def test_a_change_to_the_readme_runs_no_check(working, model, task):
    write(working, {"README.md": "Adds.\n"})
    model.replies(slow_plan("README.md"), replace("README.md", "Adds", "Sums"), DONE, ACCEPT)
    ran = run(task)
    assert ran.status == "unchecked" and ran.done["changed_files"] == ["README.md"] and not ran.of("check")


def test_an_edit_beyond_a_plan_for_the_readme_is_checked(working, model):
    write(working, {"README.md": "Adds.\n"})
    model.replies(plan("README.md"), SWAP, DONE, ACCEPT)
    assert stages(run("reword README.md")) == ["before", "after"]


def test_a_running_check_shows_its_command_and_last_line_and_logs_neither(held, model):
    key = "ghp_" + "aB3dE5gH7j" * 3 + "K9mN1p"
    noisy = HELD.replace(
        "    while", f"    print('\\x1b[31mfirst\\rusing', {key[:9]!r} + {key[9:]!r})\n    while"
    )
    write(held, {"test_calc.py": noisy})
    shown = []

    def listen(event):
        if isinstance(event, Progress) and event.check:
            shown.append(event.check)
            if event.check.last_line.startswith("using"):
                (held / "hold.log").unlink(missing_ok=True)

    flags = {"test_command": "python -m pytest -s"}
    session = Session(Conversation.new(held), listen, flags=flags, yes=True, progress=True)
    model.replies(slow_plan("calc.py"), SWAP, DONE, ACCEPT)
    assert session.send("swap the operands").status == "passed"
    assert {check.command for check in shown} == {"python -m pytest -s"} and shown[-1].is_over
    assert any(check.last_line.startswith("using hidden_secret_") for check in shown)
    assert key not in repr(shown) and "last_line" not in session.conversation.log.read_text()
