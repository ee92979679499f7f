"""The graph on LangGraph's PostgreSQL saver, with a real server that the test starts."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from langgraph.types import Command

from app.graph.agent import build_graph
from tests.support.files import write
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


def programs():
    """Debian keeps them off PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found else pytest.skip("needs PostgreSQL")


@pytest.fixture(scope="module")
def database():
    binaries = programs()
    # PostgreSQL will not run as root, and no other user may enter pytest's own folders.
    user = "nobody" if os.name == "posix" and os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="mini-cursor-postgres-") as folder:

        def run(program, *arguments):
            command = [binaries / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        run("initdb", "--username=test", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        options = f"-F -h 127.0.0.1 -p {port} -c unix_socket_directories="
        run("pg_ctl", "--wait", "--log=log", "-o", options, "start")
        try:
            yield f"postgresql://test@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "--wait", "--mode=immediate", "stop")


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
