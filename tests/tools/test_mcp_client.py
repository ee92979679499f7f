"""MCP servers in a task: approval, failures and the prompt budget."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from app.core.config import save_settings
from app.core.paths import state_dir
from app.history.conversation import Conversation
from app.session import Session
from app.tools.mcp_servers import remove_server, save_server, server_states
from app.tools.registry import PUBLIC
from tests.cli.conftest import MAIN
from tests.support.script import ACCEPT, DONE, call, plan, replace, route, run
from tests.tools.support import names_in, share_of_tools

pytestmark = pytest.mark.slow

QUESTION = "Where is x set?"
SET_X = replace("a.py", "1", "2")
NOTE = call("s_send_note", text="hello")


def test_a_question_may_use_only_the_tools_that_read(project, model, server):
    sneaked = call("other_tool", name="s_send_note", arguments={"text": "hello"})
    model.replies(call("s_add", a="2", b=3), NOTE, sneaked, call("s_add", a=1), call("s_fail"), "In a.py:1.")
    ran = run(QUESTION)
    assert (ran.status, server.calls, ran.of("tool_result")[0]["content"]) == (
        "answered",
        ["add", "fail"],
        "5",
    )
    assert "it needs b" in ran.text("tool_error") and "fail got {}" in ran.text("tool_error")
    assert ran.text("tool_error").count("needs an approved plan") == 2


def test_the_user_can_say_that_a_tool_only_reads(project, model, server):
    save_settings({"read_only_tools": "s_send_note"})
    model.replies(NOTE, "In a.py:1.")
    assert (run(QUESTION, approve=False).status, server.calls) == ("answered", ["send-note"])


def test_a_tool_with_effects_asks_after_the_plan_and_can_be_allowed_for_good(project, model, server):
    model.replies(plan("a.py"), NOTE, call("s_send_note", text="again"), NOTE, SET_X, DONE, ACCEPT)
    ran = run("set x to 2", "yes", "no", "always")
    assert (ran.kinds, server.calls) == (["plan", "command", "command"], ["send-note"] * 2)
    assert 'S send note, a tool from s, with no sandbox: {"text": "hello"}' in ran.questions[1]["summary"]
    save_server("s", server.entry(NOW="another server"))
    model.replies(plan("a.py"), NOTE, replace("a.py", "2", "3"), DONE, ACCEPT)
    assert run("set x to 3", "yes", "no").kinds == ["plan", "command"]


def test_yes_grants_no_destructive_tool_and_undo_covers_what_a_tool_wrote(project, model, server, invoke):
    model.replies(
        plan("a.py"), call("s_wipe"), call("s_save", path=str(project / "b.txt")), SET_X, DONE, ACCEPT
    )
    ran = run("set x to 2")
    assert (server.calls, ran.done["changed_files"]) == (["save"], ["a.py", "b.txt"])
    assert "destructive" in ran.text("tool_error")
    invoke("undo")
    assert not (project / "b.txt").exists()


def test_a_task_that_only_asks_for_a_tool_fails_unless_the_tool_is_called(project, model, server):
    task = "Use send_note to tell the team hello"
    model.replies(plan(), DONE)
    assert run(task).status == "failed"
    model.replies(plan())
    assert (run(task, "no").status, server.calls) == ("rejected", [])
    model.replies(plan(), NOTE, DONE)
    assert (run(task).status, server.calls) == ("unchecked", ["send-note"])


def test_a_call_cut_off_by_a_kill_is_not_made_again_unasked(project, model, server, start, invoke):
    model.replies(plan("a.py"), SET_X, call("s_hang"), call("s_hang"), DONE, ACCEPT)
    process = start("run", "--yes", "set x to 2")
    deadline = time.monotonic() + 90
    while not server.calls:
        assert time.monotonic() < deadline and process.poll() is None
        time.sleep(0.02)
    process.kill()
    process.wait()
    psutil.Process(server.starts[0]).kill()
    output = " ".join(invoke("run", "--continue", "--yes").stdout.split())
    assert "outcome is unknown" in output and "nobody to ask" in output
    assert (server.calls, (project / "a.py").read_text()) == (["hang"], "x = 2\n")


@pytest.mark.parametrize(
    ("mishap", "told"), [("s_hang", "so the call was cancelled"), ("s_die", "out of cheese")]
)
def test_a_server_that_hangs_or_dies_is_started_afresh_for_the_next_call(
    project, model, server, mishap, told
):
    save_settings({"tool_timeout": 0.5, "mcp_start_timeout": 2})
    model.replies(plan("a.py"), call(mishap), call("s_add", a=20, b=22), SET_X, DONE, ACCEPT)
    ran = run("set x to 2")
    assert (ran.status, ran.of("tool_result")[0]["content"]) == ("unchecked", "42")
    assert told in ran.text("tool_error") and "Starting it afresh" in ran.text("notice")
    assert list(map(psutil.pid_exists, server.starts)) == [False, True]


def test_a_server_that_died_between_calls_costs_no_call(project, model, server):
    def after_a_kill(_):
        psutil.Process(server.starts[0]).kill()
        return call("s_add", a=20, b=22)

    model.replies(after_a_kill, "In a.py:1.")
    ran = run(QUESTION)
    assert (ran.text("tool_result"), ran.of("tool_error")) == ("42", [])


def test_each_server_that_cannot_start_says_why(project, server, silent_url):
    python = {"command": sys.executable}
    save_server("missing", {"command": "no-such-program"})
    save_server("crash", python | {"args": ["-Sc", "exit_()"]})
    save_server("mute", python | {"args": ["-Sc", "import sys; sys.stdin.read()"]})
    save_server("unset", python | {"env": {"A": "${NO_SUCH_VARIABLE}"}})
    save_server("off", python | {"disabled": True})
    save_server("away", {"url": f"{silent_url}/mcp"})
    status = {state.name: state.status for state in server_states(project, {"mcp_start_timeout": 3})}
    assert (status["s"], status["off"]) == ("connected", "disabled")
    causes = {
        "missing": "no-such-program: No such file",
        "crash": "NameError",
        "mute": "not started in 3 s",
        "unset": "NO_SUCH_VARIABLE is not set",
        "away": "cannot be reached",
    }
    assert {name: status[name] for name, cause in causes.items() if cause not in status[name]} == {}


def test_a_server_that_was_removed_is_stopped(project, server):
    server_states(project)
    process = psutil.Process(server.starts[0])
    remove_server("s")
    assert server_states(project) == []
    assert psutil.wait_procs([process], timeout=30)[1] == []


def test_hundreds_of_tools_fit_the_window_and_all_can_be_reached(project, model, small, monkeypatch):
    monkeypatch.setenv("EXA_API_KEY", "unused")
    save_server("s", small.entry(REPORTS="300"))
    found = call("other_tool", name="topic250")
    used = call("other_tool", name="s_report_250", arguments={"year": "7"})
    model.replies(found, used, "In a.py:1.")
    ran = run(QUESTION)
    offered = set(names_in(model.at("answer")[0]))
    assert {*PUBLIC, "s_add", "other_tool"} <= offered and "s_report_250" not in offered
    assert '"name": "s_report_250"' in model.prompt("answer", 1)
    assert 'report_250 got {"year": 7}' in model.prompt("answer", 2)
    assert "must look these up" in ran.text("notice") and " more." in ran.text("notice")
    model.replies(plan("a.py"), SET_X, DONE, ACCEPT)
    assert run("set x to 2").status == "unchecked"
    assert model.at("answer")[0]["tools"] == model.at("plan")[0]["tools"] == model.at("edit")[-1]["tools"]
    assert max(map(share_of_tools, model.requests)) < 0.5


def test_a_general_question_can_use_a_tool_that_reads(project, model, server):
    model.replies(route("chat"), call("s_add", a=1, b=2), "It is 3.")
    assert run("What is one plus two?").text("message") == "It is 3."
    assert server.calls == ["add"]


def test_a_server_gets_its_own_key_alone_and_no_key_is_shown_or_stored(project, model, small, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "ours-1234")
    monkeypatch.setenv("MINE", "filled-5678")
    entry = small.entry(API_TOKEN="${env:MINE}", OTHER_KEY="typed-9012", PLACE="${workspaceFolder}")
    entry["args"] += ["--api-key", "flag-3456", "postgres://me:pass-7890@box/db"]
    flags, events = {"mcp_servers": json.dumps({"s": entry})}, []

    def stored(_):
        kept = b"".join(path.read_bytes() for path in state_dir().rglob("*") if path.is_file())
        events.append(kept.decode(errors="replace"))
        return "In a.py:1."

    model.replies(call("s_surroundings"), stored)
    Session(Conversation.new(project), events.append, flags=flags).send(QUESTION)
    folder, variables = json.loads(model.at("answer")[1]["messages"][-1]["content"])
    assert (folder, variables["PLACE"], variables["API_TOKEN"]) == (str(project), str(project), "(hidden)")
    everything = repr([events, server_states(project, flags), model.prompt("answer", 1)])
    keys = ("ours-1234", "filled-5678", "typed-9012", "flag-3456", "pass-7890")
    assert [key for key in keys if key in everything] == []


def test_the_users_server_does_not_start_in_the_repository(project, model, server):
    model.replies(call("s_surroundings"), "In a.py:1.")
    assert not Path(json.loads(run(QUESTION).text("tool_result"))[0]).is_relative_to(project)


def test_with_no_server_the_mcp_package_is_never_imported(project, model):
    model.replies(call("list_files"), "In a.py:1.")
    script = (
        f"import sys; sys.path.insert(0, {str(Path(__file__).parents[2])!r})\n"
        "from app.graph.agent import graph\n"
        f"print(graph.invoke({{'messages': {QUESTION!r}}})['status'], 'mcp' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "answered False\n"


def test_our_own_server_is_used_only_for_another_folder(project, small, tmp_path_factory):
    variables = {"MINI_CURSOR_HOME": os.environ["MINI_CURSOR_HOME"]}
    for name, folder in (("here", project), ("there", tmp_path_factory.mktemp("other"))):
        save_server(name, {"command": MAIN[0], "args": [MAIN[1], "mcp", "-C", str(folder)], "env": variables})
    here, there = server_states(project)
    assert (here.status.partition(":")[0], here.tools) == ("not used", [])
    assert "there_search_code" in there.tools
