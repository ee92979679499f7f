import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.script import ACCEPT, DONE, plan, replace

EDIT = [plan("a.py"), replace("a.py", "1", "2"), DONE, ACCEPT]


def test_json_is_one_event_a_line_and_ends_with_one_done(project, model, invoke):
    model.replies(*EDIT)
    result = invoke("run", "set x to 2", "--yes", "--json")
    events = [json.loads(line) for line in result.stdout.splitlines()]
    kinds = "start route plan tool_call diff tool_result message review done"
    assert " ".join(event["type"] for event in events) == kinds
    assert (result.exit_code, events[-1]["status"], events[-1]["changed_files"]) == (0, "unchecked", ["a.py"])
    assert events[-1]["usage"].keys() == {"calls", "input_tokens", "output_tokens", "seconds"}


def test_the_receipt_names_files_tokens_and_time(project, model, invoke):
    model.replies(*EDIT)
    receipt = invoke("run", "--yes", "set", "x", "to", "2").stdout.partition("\nunchecked")[2]
    assert "no test vouches" in receipt and "Changed: a.py" in receipt
    calls = len(model.requests)
    assert f"{calls} model calls, {100 * calls} tokens read, {10 * calls} written" in receipt


@pytest.mark.slow
def test_with_an_idle_pipe_there_is_nobody_to_ask(project, model, start):
    model.replies(plan("a.py"))
    process = start("run", "set x to 2")
    assert process.wait(90) == 3
    assert "--yes" in process.stdout.read()


def test_a_failed_run_exits_1(project, model, invoke):
    model.replies(plan("a.py"))
    model.fallback = lambda request: DONE
    assert invoke("run", "--yes", "set x to 2").exit_code == 1


def test_type_names_the_route_and_flags_may_stand_first(project, model, invoke, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.models.append("other")
    model.replies("In a.py:1.")
    result = invoke("-C", str(project), "run", "--type", "analysis", "--model", "other", "fix x")
    assert (result.exit_code, model.requests[0]["model"]) == (0, "other")
    assert "x = 1" in model.prompt("answer")


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        (["run", " "], {}, "The task is empty"),
        (["run"], {}, "The task is empty"),
        (["run", "hi", "--model", "absent"], {}, "no model absent"),
        (["run", "hi", "-C", "nowhere"], {}, "nowhere is not a folder"),
        (["run", "hi"], {"MINI_CURSOR_MAX_STEPS": "many"}, "MINI_CURSOR_MAX_STEPS"),
        (["run", "hi"], {"OLLAMA_HOST": "SILENT"}, "Nothing answers at"),
        (["run", "hi"], {"OPENAI_BASE_URL": "SILENT", "OPENAI_MODEL": "m"}, "Nothing answers at"),
        (["--continue"], {}, "no conversation"),
        (["--resume", "../x"], {}, "no conversation"),
    ],
)
def test_a_set_up_error_is_one_line_and_exits_2(
    project, model, invoke, monkeypatch, silent_url, arguments, variables, cause
):
    for name, value in variables.items():
        monkeypatch.setenv(name, value.replace("SILENT", silent_url))
    result = invoke(*arguments)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr


@pytest.mark.slow
def test_a_traceback_is_shown_only_with_debug(project, start):
    assert "Traceback" in start("run", "hi", "--debug").communicate()[1]


def test_with_json_a_set_up_error_still_ends_with_done(project, invoke):
    result = invoke("run", "hi", "--json")
    assert [json.loads(line)["type"] for line in result.stdout.splitlines()] == ["start", "error", "done"]
    assert result.exit_code == 2


def test_undo_and_redo_go_run_by_run_and_keep_a_later_edit(project, model, invoke):
    model.replies(*EDIT, plan("a.py"), replace("a.py", "2", "3"), DONE, ACCEPT)
    invoke("run", "--yes", "set x to 2")
    invoke("run", "--yes", "set x to 3")
    for command, value in [("undo", 2), ("undo", 1), ("undo", 1), ("redo", 2), ("redo", 3)]:
        assert (invoke(command).exit_code, (project / "a.py").read_text()) == (0, f"x = {value}\n")
    (project / "a.py").write_text("mine\n")
    result = invoke("undo")
    assert (result.exit_code, (project / "a.py").read_text()) == (1, "mine\n")
    assert "a.py" in result.stdout


@pytest.mark.slow
def test_a_reply_stays_text_on_an_ascii_terminal(project, model, start):
    model.replies("[/srv/data] rows[i] \x1b[2J caf\u00e9 :smile:")
    output, errors = start("run", "thanks", env=os.environ | {"PYTHONIOENCODING": "ascii"}).communicate()
    assert (r"[/srv/data] rows[i] \x1b[2J caf\xe9 :smile:" in output, errors) == (True, "")


def test_starting_up_loads_no_heavy_library():
    probe = "import sys, app.frontends.cli.main, app.frontends.cli.chat; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], cwd=Path(__file__).parents[2], text=True)
    heavy = {"langgraph", "langchain_core", "chromadb", "openai", "numpy", "pydantic", "httpx", "rich"}
    assert not heavy & set(loaded.split())
