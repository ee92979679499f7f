"""The graph on LangGraph's PostgreSQL saver, with a real server that the test starts."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from langgraph.types import Command

from app.graph.agent import build_graph
from tests.support.files import write
from tests.support.postgres import running_postgres
from tests.support.script import ACCEPT, BUGGY, DONE, FIXED, TEST, plan, replace

pytestmark = pytest.mark.slow

PostgresSaver = pytest.importorskip("langgraph.checkpoint.postgres").PostgresSaver
THREAD = {"configurable": {"thread_id": "one"}}

FIRST_PROCESS = """
import json, sys
from langgraph.checkpoint.postgres import PostgresSaver
from app.graph.agent import build_graph

with PostgresSaver.from_conn_string(sys.argv[1]) as saver:
    saver.setup()
    paused = build_graph(checkpointer=saver).invoke(
        {"messages": "Fix the failing test"},
        {"configurable": {"thread_id": "one"}},
        context={"workspace": sys.argv[2]},
    )
print(json.dumps(paused["__interrupt__"][0].value))
"""


@pytest.fixture(scope="module")
def database():
    with running_postgres() as url:
        yield url


def test_a_run_paused_in_one_process_is_finished_by_another(
    database, workspace, model, monkeypatch, tmp_path, invoke
):
    write(workspace, {"calc.py": BUGGY, "test_calc.py": TEST})
    monkeypatch.setenv("MINI_CURSOR_TEST_COMMAND", f"{sys.executable} -m pytest")
    model.replies(plan("calc.py"), replace("calc.py", "a - b", "a + b"), DONE, ACCEPT)
    command = [sys.executable, "-c", FIRST_PROCESS, database, str(workspace)]
    question = json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[2]))
    assert (question["kind"], (workspace / "calc.py").read_text()) == ("plan", BUGGY)

    monkeypatch.chdir(tmp_path)
    with PostgresSaver.from_conn_string(database) as saver:
        agent = build_graph(checkpointer=saver)
        assert agent.get_state(THREAD).interrupts[0].value == question
        result = agent.invoke(Command(resume="yes"), THREAD)
    assert (result["status"], result["changed_files"]) == ("passed", ["calc.py"])
    assert (workspace / "calc.py").read_text() == FIXED
    assert invoke("undo", "-C", str(workspace)).exit_code == 0
    assert (workspace / "calc.py").read_text() == BUGGY
