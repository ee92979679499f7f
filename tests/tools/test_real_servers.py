"""The reference servers, where they are installed, and the SDK's own over HTTP."""

import shutil
import socket
import threading
from contextlib import contextmanager

import pytest
import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations
from starlette.responses import Response

from app.tools.mcp_servers import close_servers, save_server, server_states
from tests.support.script import ACCEPT, DONE, call, plan, run
from tests.tools.support import share_of_tools

pytestmark = pytest.mark.slow


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def test_everything_and_filesystem(project, model, small):
    save_server("all", {"command": program("mcp-server-everything")})
    save_server("files", {"command": program("mcp-server-filesystem"), "args": ["${workspaceFolder}"]})
    path = str(project / "a.py")
    write = call("files_write_file", path=path, content="x = 2\n")
    reads = [
        call("all_get_sum", a=2, b=3),
        call("all_get_tiny_image"),
        call("files_read_text_file", path=path),
    ]
    model.replies(*reads, write, "In a.py:1.")
    ran = run("Where is x set?")
    assert all(part in ran.text("tool_result") for part in ("is 5", "cannot see images", "x = 1"))
    assert (project / "a.py").read_text() == "x = 1\n"
    model.replies(plan("a.py"), write, DONE, ACCEPT)
    ran = run("set x to 2", "yes", "yes")
    assert ran.done["changed_files"] == ["a.py"] and "destructive" in ran.questions[1]["summary"]
    assert max(map(share_of_tools, model.requests)) < 0.5


def test_time(project, model, small):
    save_server("time", {"command": program("mcp-server-time")})
    convert = call("time_convert_time", source_timezone="UTC", time="12:00", target_timezone="Asia/Tokyo")
    model.replies(convert, call("time_get_current_time", timezone="Nowhere"), "At nine.")
    ran = run("Where is x set?")
    assert "T21:00:00+09:00" in ran.text("tool_result") and ran.of("tool_error")


@contextmanager
def served(kind, sdk=None):
    sdk = sdk or MCPServer("remote")

    @sdk.tool(annotations=ToolAnnotations(read_only_hint=True))
    def double(n: int) -> int:
        return 2 * n

    inner = sdk.sse_app() if kind == "sse" else sdk.streamable_http_app()

    async def guarded(scope, receive, send):
        allowed = scope["type"] != "http" or (b"authorization", b"Bearer right-key") in scope["headers"]
        await (inner if allowed else Response(status_code=401))(scope, receive, send)

    web = uvicorn.Server(uvicorn.Config(guarded, log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=web.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/{kind}"
        finally:
            web.should_exit = True
            thread.join()


@pytest.mark.parametrize("kind", ["mcp", "sse"])
def test_a_remote_server_gets_its_headers_and_its_loss_is_noticed(
    project, model, kind, monkeypatch, silent_url
):
    monkeypatch.setenv("HTTP_PROXY", silent_url)
    try:
        with served(kind) as url:
            save_server("far", {"url": url, "headers": {"Authorization": "Bearer right-key"}})
            save_server("shut", {"url": url, "headers": {"Authorization": "Bearer wrong-key"}})
            model.replies(call("far_double", n=21), "In a.py:1.")
            ran = run("Where is x set?")
        assert ran.text("tool_result") == "42"
        assert "shut failed: it answers HTTP 401, so check its headers" in ran.text("notice")
        assert "cannot be reached" in server_states(project)[0].status
    finally:
        close_servers()
