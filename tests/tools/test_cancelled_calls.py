"""A call that times out or is stopped is cancelled in its server, and the server stays."""

import re
import sys
import threading
import time
from contextlib import nullcontext
from functools import partial

import mcp
import pytest

from app.core.config import save_settings
from app.core.errors import Cancelled
from app.core.scope import Scope, entered
from app.tools.mcp_servers import close_servers, save_server, server_tools
from tests.support.script import call, run
from tests.tools import patient_server
from tests.tools.test_real_servers import served

pytestmark = pytest.mark.slow

CANCELLED_IN_THE_SAME_PROCESS = re.compile(r"cancelled in (\d+), asked in \1")


@pytest.fixture(params=["stdio", "mcp", "mcp with the older handshake", "sse"])
def log(request, project, tmp_path, monkeypatch):
    """That of the server `s`, on each transport."""
    file, kind = tmp_path / "server.log", request.param.split()[0]
    if "older" in request.param:
        monkeypatch.setattr("app.tools.mcp_servers.connection.Client", partial(mcp.Client, mode="legacy"))
    with nullcontext() if kind == "stdio" else served(kind, patient_server.patient_server(file)) as url:
        local = {"command": sys.executable, "args": [patient_server.__file__, str(file)]}
        save_server("s", {"url": url, "headers": {"Authorization": "Bearer right-key"}} if url else local)
        yield file
        close_servers()


def test_a_call_that_passes_its_timeout_is_cancelled_and_the_server_stays(model, log):
    save_settings({"tool_timeout": 0.7})
    model.replies(call("s_wait"), call("s_state"), "In a.py:1.")
    ran = run("Where is x set?")
    assert "no answer in 0.7 s, so the call was cancelled" in model.prompt("answer", 1)
    assert CANCELLED_IN_THE_SAME_PROCESS.fullmatch(ran.text("tool_result"))
    assert "MCP server" not in ran.text("notice")


def test_stop_cancels_the_call_and_the_server_stays(project, log):
    notices = []

    def stop_once_it_waits():
        while not log.exists():
            time.sleep(0.02)
        scope.cancel.set()

    with entered(Scope(project, emit=notices.append)) as scope:
        tools = {tool.name: tool for tool in server_tools()}
        threading.Thread(target=stop_once_it_waits, daemon=True).start()
        with pytest.raises(Cancelled):
            tools["s_wait"].run({}, print)
        scope.cancel.clear()
        assert CANCELLED_IN_THE_SAME_PROCESS.fullmatch(tools["s_state"].run({}, print))
    assert notices == []
