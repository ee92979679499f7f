"""What a running server is asked: the page, the HTTP API, MCP and ACP."""

import json
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import httpx
import psutil

from .bench import MAIN, QUESTION, SLOW_MARK, TASK, Bench, Figure, seconds_so_far

_PAGE_ASKS_FOR = ("/conversations", "/settings", "/commands", "/activity")
_READING_SECONDS = 5
"""How long the user looks at a plan."""


class _Server:
    def __init__(self, bench: Bench, process: psutil.Popen) -> None:
        self._bench, self.process, self._counted = bench, process, 0.0

    def lap(self) -> float:
        """CPU seconds since the last lap."""
        earlier, self._counted = self._counted, seconds_so_far(self.process)
        return self._counted - earlier - self._bench.take_test_seconds()

    def call(self, method: str, **params: Any) -> Any:
        """One JSON-RPC request, on stdio."""
        self.send(id=method, method=method, params=params)
        replies = (json.loads(line) for line in self.process.stdout)
        return next(reply for reply in replies if reply.get("id") == method)["result"]

    def send(self, **message: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)


@contextmanager
def _serving(bench: Bench, *arguments: str) -> Iterator[_Server]:
    with bench.start(MAIN, *arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield _Server(bench, process)
        finally:
            process.terminate()


@contextmanager
def _web(bench: Bench) -> Iterator[tuple[_Server, httpx.Client]]:
    with _serving(bench, "serve", "--port", "0") as server:
        address = server.process.stdout.readline().split()[-1]
        headers = {"Authorization": f"Bearer {bench.variables['MINI_CURSOR_TOKEN']}"}
        hooks = {"response": [httpx.Response.raise_for_status]}
        with httpx.Client(
            base_url=address, headers=headers, event_hooks=hooks, timeout=300, trust_env=False
        ) as client:
            client.get("/")
            yield server, client


def _chat(client: httpx.Client, query: str, before_yes: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Yields after each "yes"."""
    with client.stream("POST", "/chat", json={"query": query}) as stream:
        conversation = stream.headers["X-Conversation-Id"]
        for line in stream.iter_lines():
            event = json.loads(line.removeprefix("data:")) if line.startswith("data:") else {}
            if event.get("type") == "approval":
                before_yes()
                answer = {"id": event["id"], "answer": "yes"}
                client.post(f"/conversations/{conversation}/answer", json=answer)
                yield


def http(bench: Bench) -> Iterator[Figure]:
    with _web(bench) as (server, client):
        yield "`serve`, start", server.lap()
        page = client.get("/", headers={"Accept": "text/html"}).text
        for address in (*re.findall(r'(?:src|href)="(/?static/[^"]+)"', page), *_PAGE_ASKS_FOR):
            client.get(address)
        yield "The page's first load", server.lap()
        client.get("/files", params={"query": "rates"})
        yield "`GET /files`", server.lap()
        for name in ("first question", "second question"):
            bench.expect_question()
            list(_chat(client, QUESTION))
            yield f"`POST /chat`, {name}", server.lap()
        bench.expect_higher_rate()
        list(_chat(client, TASK))
        assert bench.has_higher_rate()
        yield "`POST /chat`, edit", server.lap()
        for route in ("/undo", "/redo"):
            client.post(route, json={})
            yield f"`POST {route}`", server.lap()


def approval(bench: Bench) -> Iterator[Figure]:
    """From "yes" to the edit on disk, while the baseline runs."""
    mark, began = bench.root / SLOW_MARK, []

    def read_plan() -> None:
        time.sleep(_READING_SECONDS)
        assert mark.read_text(), "the baseline has not begun"
        mark.unlink()
        server.lap()
        began.append(time.monotonic())

    (bench.root / "bench_notes.txt").write_text("With a new file, no stored result is the baseline.")
    mark.touch()
    bench.expect_higher_rate()
    with _web(bench) as (server, client):
        for _ in _chat(client, TASK, read_plan):
            while not bench.has_higher_rate():
                time.sleep(0.005)
            yield '"yes" to the edit, wall time', time.monotonic() - began[0]
            yield '"yes" to the edit', server.lap()


def mcp(bench: Bench) -> Iterator[Figure]:
    with _serving(bench, "mcp") as server:
        client = {"name": "benchmark", "version": "1"}
        server.call("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        server.send(method="notifications/initialized")
        server.call("tools/list")
        yield "MCP, start", server.lap()
        calls = {"search_code": {"query": QUESTION}, "read_file": {"path": "bench_rates.py"}}
        for name, arguments in calls.items():
            result = server.call("tools/call", name=name, arguments=arguments)
            assert not result.get("isError"), result
            yield f"MCP, `{name}`", server.lap()


def acp(bench: Bench) -> Iterator[Figure]:
    with _serving(bench, "acp", "--yes") as server:
        server.call("initialize", protocolVersion=1)
        session = server.call("session/new", cwd=str(bench.root), mcpServers=[])["sessionId"]
        yield "ACP, start", server.lap()
        bench.expect_question()
        server.call("session/prompt", sessionId=session, prompt=[{"type": "text", "text": QUESTION}])
        yield "ACP, question", server.lap()
        bench.expect_higher_rate()
        server.call("session/prompt", sessionId=session, prompt=[{"type": "text", "text": TASK}])
        assert bench.has_higher_rate()
        yield "ACP, edit", server.lap()
