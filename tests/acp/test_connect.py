"""`connect`, in front of a scripted agent that speaks as Cursor's documentation says, and of our own."""

import json
import sys
from pathlib import Path

import psutil
import pytest

from tests.cli.conftest import MAIN
from tests.support.files import write
from tests.support.script import ACCEPT, DONE, plan, replace, shell

pytestmark = pytest.mark.slow
END = {"result": {"stopReason": "end_turn"}}
SESSION = {"result": {"sessionId": "s"}}
LOGIN_NEEDED = {"error": {"code": -32000, "message": "Authentication required"}}
OPTIONS = [
    {"optionId": kind.replace("_", "-"), "name": kind, "kind": kind}
    for kind in ("allow_always", "allow_once", "reject_once")
]
EDIT = [plan("a.py"), replace("a.py", "1", "2"), DONE, ACCEPT]
PROMPT = "\x1b[?2004h"


def hello(*logins, version=1):
    return [[{"result": {"protocolVersion": version, "authMethods": [{"id": i, "name": i} for i in logins]}}]]


def update(name, **fields):
    return {
        "method": "session/update",
        "params": {"sessionId": "s", "update": {"sessionUpdate": name} | fields},
    }


def text(words):
    return update("agent_message_chunk", content={"type": "text", "text": words})


def request(name, method, /, **params):
    return {"id": name, "method": method, "params": params}


def permission(name, **call):
    call = {"toolCallId": name, "title": "Tidy up", "kind": "execute", "rawInput": {"command": "rm x"}} | call
    return request(name, "session/request_permission", sessionId="s", toolCall=call, options=OPTIONS)


class Scripted:
    def __init__(self, folder):
        self._script, self._log = folder / "script.json", folder / "log.jsonl"

    def command(self, *turns, **methods):
        script = {"initialize": hello(), "session/new": [[SESSION]], "session/prompt": turns} | methods
        self._script.write_text(json.dumps(script))
        return [
            sys.executable,
            str(Path(__file__).with_name("scripted_agent.py")),
            str(self._script),
            str(self._log),
        ]

    def heard(self):
        return [json.loads(line) for line in self._log.read_text().splitlines()]

    def methods(self):
        return [message["method"] for message in self.heard() if "method" in message]

    def outcomes(self):
        return {each["id"]: each["result"]["outcome"] for each in self.heard() if "result" in each}


@pytest.fixture
def agent(project, tmp_path):
    return Scripted(tmp_path)


def test_updates_are_shown_as_text_and_an_edit_is_never_passed(agent, project, invoke):
    diff = {"type": "diff", "path": str(project / "a.py"), "oldText": "x = 1\n", "newText": "x = 2\n"}
    turn = [
        {"print": "a stray line"},
        update("agent_thought_chunk", content={"type": "text", "text": "Hmm."}),
        update("of_a_later_version"),
        update("plan", entries=[{"content": "Edit it", "priority": "high", "status": "pending"}]),
        update("tool_call", toolCallId="1", title="Edit", kind="edit", content=[diff]),
        update("tool_call_update", toolCallId="1", status="completed"),
        update(
            "tool_call",
            toolCallId="2",
            title="pytest",
            kind="execute",
            status="completed",
            rawOutput={"stdout": "3 ok"},
        ),
        request("read", "fs/read_text_file", sessionId="s", path=str(project / "a.py")),
        text("All [red]good\x1b[2J"),
        {"result": {"stopReason": "end_turn", "_meta": {"status": "passed"}}},
    ]
    result = invoke(
        "connect", "--", *agent.command(turn, [{"result": {"stopReason": "refusal"}}]), typed="go\nagain\n"
    )
    for part in (
        "Hmm.",
        "1. Edit it",
        "+x = 2",
        "3 ok",
        "[red]good\\x1b[2J",
        "unchecked",
        "Changed: a.py",
        "failed: ",
    ):
        assert part in result.stdout
    assert not any(part in result.stdout for part in ("passed", "stray", "model calls"))
    assert [each["error"]["code"] for each in agent.heard() if "error" in each] == [-32601]


def test_each_answer_picks_its_option_feedback_follows_and_the_end_of_input_refuses(agent, invoke):
    turns = [*map(permission, "abcd"), END], [permission("e"), END]
    result = invoke("connect", "--", *agent.command(*turns), typed="go\nyes\nalways\nno\nuse trash instead\n")
    picked = [outcome["optionId"] for outcome in agent.outcomes().values()]
    assert picked == ["allow-once", "allow-always", "reject-once", "reject-once", "reject-once"]
    prompts = [
        each["params"]["prompt"][0]["text"]
        for each in agent.heard()
        if each.get("method") == "session/prompt"
    ]
    assert prompts == ["go", "use trash instead"] and "rm x" in result.stdout


def test_yes_grants_once_accepts_a_plan_and_takes_no_task_for_an_answer(agent, invoke):
    question = {"id": "q", "prompt": "Which?", "options": [{"id": "a", "label": "A"}]}
    turn = [
        permission("p"),
        request("plan", "cursor/create_plan", plan="Do it."),
        request("q", "cursor/ask_question", questions=[question]),
        END,
    ]
    assert invoke("connect", "--yes", "--", *agent.command(turn, [END]), typed="go\n1\n").exit_code == 0
    outcomes = agent.outcomes()
    assert outcomes["p"]["optionId"] == "allow-once" and agent.methods().count("session/prompt") == 2
    assert (outcomes["plan"]["outcome"], outcomes["q"]["outcome"]) == ("accepted", "skipped")


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for Cursor is a shell script")
def test_with_no_command_cursor_is_started_logged_in_and_answered(agent, invoke, tmp_path, monkeypatch):
    colours = [{"id": name[0], "label": name} for name in ("red", "green", "blue")]
    questions = [
        {"id": "one", "prompt": "Which colour?", "options": colours},
        {"id": "many", "prompt": "Which others?", "options": colours, "allowMultiple": True},
    ]
    todos = [{"id": name, "content": f"Step {name}", "status": "pending"} for name in "12"]
    turn = [
        request("ask", "cursor/ask_question", toolCallId="1", questions=questions),
        request(
            "plan", "cursor/create_plan", toolCallId="2", name="Paint", plan="Paint it all.", todos=todos
        ),
        {
            "method": "cursor/update_todos",
            "params": {"todos": [{"id": "1", "status": "completed"}], "merge": True},
        },
        request("task", "cursor/task", description="Look around"),
        {"method": "cursor/generate_image", "params": {"filePath": "wall.png"}},
        END,
    ]
    modes = {
        "currentModeId": "agent",
        "availableModes": [{"id": name, "name": name} for name in ("agent", "plan")],
    }
    methods = {
        "initialize": hello("cursor_login"),
        "authenticate": [[{"result": {}}]],
        "session/new": [[{"result": {"sessionId": "s", "modes": modes}}]],
        "session/set_mode": [[{"result": {}}]],
    }
    command = " ".join(f"'{word}'" for word in agent.command(turn, **methods))
    write(tmp_path, {"bin/agent": f'#!/bin/sh\n[ "$1 $CURSOR_API_KEY" = "acp key" ] && exec {command}\n'})
    (tmp_path / "bin/agent").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("CURSOR_API_KEY", "key")
    result = invoke("connect", typed="/mode plan\ngo\n1 2\n2\n1, 3\nonly the door\n")
    assert agent.methods() == [
        "initialize",
        "authenticate",
        "session/new",
        "session/set_mode",
        "session/prompt",
    ]
    assert agent.outcomes()["ask"]["answers"] == [
        {"questionId": "one", "selectedOptionIds": ["g"]},
        {"questionId": "many", "selectedOptionIds": ["r", "b"]},
    ]
    assert agent.outcomes()["plan"] == {"outcome": "rejected", "reason": "only the door"}
    assert all(
        part in result.stdout for part in ("Paint it all.", "1 of 2 steps done", "Look around", "wall.png")
    )


def test_another_agents_login_is_offered_when_it_asks_for_one(agent, invoke):
    methods = {"initialize": hello("key", "browser"), "session/new": [[LOGIN_NEEDED], [SESSION]]}
    command = agent.command(authenticate=[[{"print": "Open the login page."}, {"result": {}}]], **methods)
    result = invoke("connect", "--", *command, typed="2\n")
    assert (result.exit_code, agent.heard()[2]["params"]) == (0, {"methodId": "browser"})
    assert "Open the login page." in result.stdout


@pytest.mark.parametrize(
    ("methods", "code", "cause"),
    [
        (
            {"initialize": [[{"print": "no such flag"}, {"exit": 4}]]},
            2,
            "exit code 4. It printed:\nno such flag",
        ),
        ({"initialize": hello(version=2)}, 2, "speaks ACP 2"),
        ({"initialize": [[{"result": 5}]]}, 2, "not ACP"),
        ({"initialize": hello("cursor_login"), "authenticate": [[LOGIN_NEEDED]]}, 2, "`agent login`"),
        ({"session/new": [[LOGIN_NEEDED]]}, 2, "Log in"),
        ({"session/prompt": [[text("Half"), {"exit": 9}]]}, 1, "exit code 9"),
        ({"session/prompt": [[{"error": {"code": 1, "message": "No", "data": "quota"}}]]}, 1, "No: quota"),
    ],
)
def test_an_agent_that_fails_is_reported_with_its_cause(agent, invoke, methods, code, cause):
    result = invoke("connect", "--", *agent.command(**methods), typed="go\n")
    assert result.exit_code == code and cause in result.stderr


def test_a_command_that_cannot_start_is_a_usage_error(project, invoke, monkeypatch):
    monkeypatch.setenv("PATH", str(project))
    for arguments, cause in {
        (): "Cursor's `agent`",
        ("--", "nope"): "Cannot start nope",
        ("--model", "m"): "--model",
    }.items():
        result = invoke("connect", *arguments)
        assert result.exit_code == 2 and cause in result.stderr


def test_ctrl_c_cancels_a_turn_or_a_question_and_a_second_one_ends_a_deaf_agent(agent, terminal):
    cancelled = {"result": {"stopReason": "cancelled"}}
    turns = (
        [text("First.\n\n"), {"await": "session/cancel"}, cancelled],
        [permission("p"), cancelled],
        [text("Third.\n\n"), {"await": "nothing"}],
    )
    screen = terminal("connect", "--", *agent.command(*turns))
    for sign, then in (
        ("First.", "cancelled"),
        ("say what to change", "cancelled"),
        ("Third.", "Ctrl-C again"),
    ):
        screen.expect_exact(PROMPT)
        screen.send("go\r")
        screen.expect_exact(sign)
        screen.sendintr()
        screen.expect_exact(then)
    [process] = psutil.Process(screen.pid).children()
    screen.sendintr()
    screen.read()
    assert screen.wait() == 130 and not process.is_running()
    assert (
        agent.outcomes() == {"p": {"outcome": "cancelled"}} and agent.methods().count("session/cancel") == 3
    )


def test_our_own_agent_is_refused_corrected_and_approved(project, model, invoke):
    model.replies(plan("a.py"), plan("a.py"), *EDIT)
    result = invoke(
        "connect", "--", *MAIN, "acp", typed="set x to 2\nno\nset x to 2\non one line\nyes\nhelp\n"
    )
    assert (result.exit_code, (project / "a.py").read_text()) == (0, "x = 2\n")
    assert "on one line" in model.prompt("plan", -1) and result.stdout.count("+x = 2") == 1
    assert all(part in result.stdout for part in ("rejected", "Change: a.py", "unchecked", "/undo"))


def test_yes_does_not_grant_our_own_agent_a_destructive_command(project, model, invoke):
    write(project, {"data/keep.txt": "mine\n"})
    model.replies(plan("a.py"), shell("rm -rf data"), *EDIT[1:])
    result = invoke("connect", "--yes", "--", *MAIN, "acp", typed="set x to 2\n")
    assert (project / "a.py").read_text() == "x = 2\n" and (project / "data/keep.txt").exists()
    assert "destructive" in result.stdout
