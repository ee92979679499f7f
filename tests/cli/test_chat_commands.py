"""Each chat command, through a real pseudo-terminal."""

import subprocess

import pytest

from app.frontends.cli.slash import COMMANDS, parse
from tests.support.script import ACCEPT, DONE, plan, replace

pytestmark = pytest.mark.slow
EDIT = [plan("a.py"), replace("a.py", "1", "2"), DONE, ACCEPT]


@pytest.mark.parametrize(
    ("line", "command"),
    [
        ("HELP ", ("help", "")),
        ("/q", ("quit", "")),
        ("exit", ("quit", "")),
        ("message  history", ("message history", "")),
        ("/clear history", ("clear history", "")),
        ("disable grep", ("disable", "grep")),
        ("enable read_fil", ("enable", "read_fil")),
        ("enable-all", ("enable-all", "")),
        ("mode selective", ("mode", "selective")),
        ("/model qwen3:4b", ("model", "qwen3:4b")),
        ("/resume use\na list", ("resume", "use\na list")),
        ("/modle x", ("modle", "")),
        ("help me fix the parser", None),
        ("history is lost on restart", None),
        ("quit\nthe loop early", None),
        ("clear history when the user logs out", None),
        ("enable logging", None),
        ("disable grep in the script", None),
        ("mode dark", None),
        ("undo the last migration", None),
        ("config.py is too long", None),
        ("/usr/bin/env fails", None),
        ("/tmp fills up", None),
    ],
)
def test_a_sentence_that_only_starts_like_a_command_is_a_task(line, command):
    assert parse(line, lambda: ["grep", "read_file"]) == command


def test_the_commands_about_a_conversation(project, model, window):
    model.replies(*EDIT)
    chat = window("--yes")
    listed = chat.enter("help")
    assert all(f"/{name}" in listed for name in COMMANDS)
    assert "No tool has been called" in chat.enter("history")
    assert "No task's changes" in chat.enter("/diff")
    chat.enter("set x to 2")
    assert "1. Edit a.py" in chat.enter("/history")
    assert "> set x to 2 unchecked" in chat.enter("message history")
    assert "a.py 1 -x = 1 1 +x = 2" in chat.enter("/diff")
    assert "Restored: a.py" in chat.enter("/undo") and (project / "a.py").read_text() == "x = 1\n"
    assert "Applied again" in chat.enter("/redo") and (project / "a.py").read_text() == "x = 2\n"
    assert "new conversation" in chat.enter("clear history")
    assert "no messages yet" in chat.enter("message history")
    assert "set x to 2 /resume NUMBER" in chat.enter("/resume")
    assert "No stopped task or conversation" in chat.enter("/resume 7")
    assert "Back in: set x to 2" in chat.enter("/resume 1")
    assert "Edit a.py" in chat.enter("history")
    assert "x = 2 exit code 3" in chat.enter("!cat a.py; exit 3")
    chat.child.send("!echo wait$((1+1)); sleep 600\r")
    chat.see("wait2")
    assert "exit code" in chat.press("\x03")
    assert "Did you mean /undo?" in chat.enter("/undoo")
    assert "did not change everything" in chat.enter("/undo everything")
    assert "Indexed 1 files" in chat.enter("/index")
    chat.child.send("q\r")
    chat.child.expect("mini-cursor --resume")
    assert (chat.child.wait(), len(model.at("plan"))) == (0, 1)


def test_model_lists_and_changes_the_model_and_commit_commits(project, model, window):
    def git(*arguments):
        return subprocess.check_output(["git", *arguments], text=True)

    git("init", "-q")
    for name, value in [("user.name", "T"), ("user.email", "t@example.com"), ("commit.gpgsign", "false")]:
        git("config", name, value)
    git("add", ".")
    git("commit", "-qm", "Begin")
    model.models.append("other")
    model.replies(*EDIT, {"message": "Set x to two"})
    chat = window()
    assert chat.enter("/model").endswith("The model is qwen3:8b. /model NAME changes it. other qwen3:8b")
    assert "no model absent" in chat.enter("/model absent")
    assert "Using other" in chat.enter("/model other")
    chat.enter("set x to 2")
    chat.enter("yes")
    chat.enter("/commit")
    chat.enter("yes")
    assert {request["model"] for request in model.requests} == {"other"}
    assert git("log", "-1", "--format=%s").strip() == "Set x to two"
