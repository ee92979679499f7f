"""What LangGraph's server needs of the graph, and a run on that server where it is installed."""

import importlib
import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from app.graph.agent import graph
from tests.support.files import write
from tests.support.script import ACCEPT, DONE, plan, replace
from tests.web.support import AUTHORISED, TOKEN

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
CONFIG = json.loads((ROOT / "langgraph.json").read_text())
OFFLINE = {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "1"}


def test_the_config_names_the_graph_and_it_has_schemas_for_studio():
    module, _, name = CONFIG["graphs"]["mini-cursor"].partition(":")
    assert getattr(importlib.import_module(module), name) is graph
    assert list(graph.get_input_jsonschema()["properties"]) == ["messages"]
    assert "status" in graph.get_output_jsonschema()["properties"]
    assert set(graph.get_context_jsonschema()["properties"]) == {"workspace", "approve"}


@pytest.fixture
def server(workspace, model, tmp_path):
    if not shutil.which("langgraph"):
        pytest.skip("needs langgraph-cli[inmem]")
    # It keeps its threads in the current folder, so it is started outside the checkout.
    write(tmp_path, {"langgraph.json": json.dumps(CONFIG | {"dependencies": [str(ROOT)]})})
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["langgraph", "dev", "--no-browser", "--no-reload", "--port", str(port)]
    own = {name: value for name, value in os.environ.items() if not name.startswith("LANG")}
    with (
        subprocess.Popen(command, cwd=tmp_path, env=own | OFFLINE | {"MINI_CURSOR_TOKEN": TOKEN}) as process,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}", headers=AUTHORISED, timeout=300, trust_env=False
        ) as client,
    ):
        try:
            while process.poll() is None and not is_up(client):
                time.sleep(0.2)
            yield client
        finally:
            process.kill()


def is_up(client):
    with suppress(httpx.TransportError):
        return client.get("/ok").is_success
    return False


def test_a_run_needs_the_token_pauses_at_approval_and_is_resumed(server, workspace, model, tmp_path):
    for headers in ({"Authorization": "none"}, {"Authorization": "none", "x-auth-scheme": "langsmith"}):
        for path in ("/threads/search", "/runs/wait"):
            assert server.post(path, json={}, headers=headers).status_code == 401
    assert (tmp_path / ".langgraph_api").stat().st_mode & 0o077 == 0
    write(workspace, {"a.py": "x = 1\n"})
    model.replies(plan("a.py"), replace("a.py", "1", "2"), DONE, ACCEPT)
    runs = f"/threads/{server.post('/threads', json={}).json()['thread_id']}/runs/wait"
    task = {"input": {"messages": "set x to 2"}, "context": {"workspace": str(workspace)}}
    paused = server.post(runs, json={"assistant_id": "mini-cursor"} | task).json()
    assert paused["__interrupt__"][0]["value"]["kind"] == "plan"
    assert (workspace / "a.py").read_text() == "x = 1\n"

    result = server.post(runs, json={"assistant_id": "mini-cursor", "command": {"resume": "yes"}}).json()
    assert (result["status"], (workspace / "a.py").read_text()) == ("unchecked", "x = 2\n")

    [assistant] = server.post("/assistants/search", json={}).json()
    for page in ("schemas", "graph?xray=true", "subgraphs?recurse=true"):
        assert server.get(f"/assistants/{assistant['assistant_id']}/{page}").is_success, page
    assert "access-control-allow-origin" not in server.get("/ok", headers={"Origin": "http://a.test"}).headers
