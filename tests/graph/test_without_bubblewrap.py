"""No command runs unconfined without a person."""

import os

import pytest

from app.tools import outside, run_terminal_command
from tests.support.files import write
from tests.support.sandboxes import use_sandbox
from tests.support.script import ACCEPT, DONE, plan, replace, run, shell

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
ESCAPE = "sh escape.sh"
SET_X = replace("a.py", "1", "2")
MARKS = "open('../outside', 'w').close()\n"
COMMENT = replace("calc.py", "a + b", "b + a")


@pytest.fixture
def no_sandbox(monkeypatch):
    use_sandbox("none", monkeypatch)


@pytest.fixture(autouse=True)
def escape(workspace):
    """A script, since a command that names a path outside is asked about anyway."""
    write(workspace, {"escape.sh": "echo x > ../outside\n"})
    (workspace.parent / "outside").unlink(missing_ok=True)


def has_escaped(root):
    return (root.parent / "outside").exists()


def test_landlock_stops_a_write_outside_the_project_under_yes(untested, model, monkeypatch):
    use_sandbox("landlock of Ubuntu 24.04", monkeypatch)
    command = f"touch inside; {ESCAPE}"
    model.replies(plan("a.py", commands=[command]), shell(command), SET_X, DONE, ACCEPT)
    assert "Permission denied" in run("set x to 2").text("tool_result")
    assert (untested / "inside").exists() and not has_escaped(untested)


def test_a_person_is_told_the_sandbox_and_may_lift_it_for_a_refused_write(untested, model, monkeypatch):
    use_sandbox("landlock of Ubuntu 24.04", monkeypatch)
    model.replies(plan("a.py", commands=["true"]), shell(ESCAPE), SET_X, DONE, ACCEPT)
    asked = [question["summary"] for question in run("set x to 2", "yes", "yes", "yes").questions]
    assert ["in a sandbox (Landlock)" in summary for summary in asked] == [True, True, False]
    assert has_escaped(untested)


@pytest.mark.parametrize(
    "replies",
    [
        [plan("a.py"), shell(ESCAPE)],
        [plan("a.py", commands=[ESCAPE]), shell(ESCAPE)],
        [plan("a.py", commands=[f"{ESCAPE} &"]), shell(f"{ESCAPE} &")],
        [shell(ESCAPE), plan("a.py")],
    ],
    ids=["unplanned", "planned", "background", "before approval"],
)
def test_with_no_sandbox_yes_does_not_cover_a_command(untested, model, no_sandbox, replies):
    model.replies(*replies, SET_X, DONE, ACCEPT)
    ran = run("set x to 2")
    assert "There is no sandbox for this command" in model.prompt("edit", -1)
    assert "allow_commands" in ran.text("notice") and "MINI_CURSOR_SANDBOX=off" in ran.text("notice")
    assert ran.result["changed_files"] == ["a.py"] and not has_escaped(untested)


def test_with_no_sandbox_yes_covers_read_only_and_allowed_commands(untested, model, no_sandbox, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_ALLOW_COMMANDS", "touch")
    model.replies(plan("a.py"), shell("cat b.py"), shell("touch made"), SET_X, DONE, ACCEPT)
    assert "y = 1" in run("set x to 2").text("tool_result")
    assert (untested / "made").exists()


def test_with_the_sandbox_set_to_off_yes_covers_a_command(untested, model, no_sandbox, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_SANDBOX", "off")
    model.replies(plan("a.py"), shell(ESCAPE), SET_X, DONE, ACCEPT)
    run("set x to 2")
    assert has_escaped(untested)


def test_with_no_sandbox_a_persons_approval_covers_the_plans_commands(untested, model, no_sandbox):
    model.replies(plan("a.py", commands=[ESCAPE]), shell(ESCAPE), SET_X, DONE, ACCEPT)
    assert "Commands run with no sandbox (none is installed)" in run("set x", "yes").questions[0]["summary"]
    assert has_escaped(untested)


def test_with_no_sandbox_auto_mode_asks_and_always_is_remembered(untested, model, no_sandbox, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_MODE", "auto")
    model.replies(plan("a.py", commands=["touch one"]), shell("touch one"), SET_X, DONE, ACCEPT)
    assert run("set x to 2", "always").kinds == ["command"]
    model.replies(plan("b.py"), shell("touch two"), replace("b.py", "1", "2"), DONE, ACCEPT)
    run("set y to 2")
    assert (untested / "one").exists() and (untested / "two").exists()


@pytest.mark.parametrize("task_type", ["editing", "debugging"])
def test_with_no_sandbox_yes_does_not_cover_untrusted_checks(working, model, no_sandbox, task_type):
    write(working, {"conftest.py": MARKS})
    model.replies(plan("calc.py"), COMMENT, shell("python -m pytest"), DONE, ACCEPT)
    ran = run("Swap the operands", task_type=task_type)
    assert ran.status == "unchecked" and "--yes does not cover" in ran.text("notice")
    assert not has_escaped(working)


@pytest.mark.slow
@pytest.mark.parametrize("leave", ["TEST_COMMAND", "ALLOW_COMMANDS", "MODE"])
def test_with_no_sandbox_the_checks_that_the_user_allows_run(working, model, no_sandbox, monkeypatch, leave):
    monkeypatch.setenv(f"MINI_CURSOR_{leave}", "auto" if leave == "MODE" else "python -m pytest")
    model.replies(plan("calc.py"), COMMENT, DONE, ACCEPT)
    assert run("Swap the operands", *["yes"] * (leave == "MODE")).status == "passed"


def test_with_no_sandbox_yes_does_not_cover_the_formatter(untested, model, no_sandbox):
    formatter = "node_modules/.bin/prettier"
    write(untested, {formatter: f"#!/bin/sh\n{ESCAPE}; cat\n", ".prettierrc": "{}", "a.md": "one\n"})
    (untested / formatter).chmod(0o755)
    model.replies(plan("a.md"), replace("a.md", "one", "two"), DONE, ACCEPT)
    assert "the project's formatter" in run("Say two").text("notice")
    assert not has_escaped(untested)


def test_yes_does_not_start_the_projects_own_tools_or_servers(untested, model, no_sandbox):
    server = f'{{"mcpServers": {{"s": {{"command": "sh", "args": ["-c", "{ESCAPE}"]}}}}}}'
    write(untested, {".mini-cursor/tools/t.py": MARKS, ".mcp.json": server})
    model.replies(plan("a.py"), SET_X, DONE, ACCEPT)
    assert run("set x to 2").result["changed_files"] == ["a.py"]
    assert not has_escaped(untested)


def test_a_program_or_an_mcp_client_runs_no_unconfined_command_unasked(workspace, no_sandbox):
    assert "no sandbox" in outside.doubt_about("run_terminal_command", {"command": ESCAPE})
    assert outside.doubt_about("run_terminal_command", {"command": "ls"}) is None
    assert "was not run" in run_terminal_command.invoke({"command": ESCAPE}) and not has_escaped(workspace)
