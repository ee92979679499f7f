"""Serves the scripted model on loopback, through the streaming OpenAI chat API."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .billing import Bill
from .messages import Json, assistant_message
from .model import ScriptedConversation

MODEL_NAME = "qwen3.6-35b-a3b"
"""The name of a capable model, so that no agent switches to its help for small ones."""
WINDOW = 32768


@contextmanager
def serving(model: ScriptedConversation, bill: Bill) -> Iterator[str]:
    """Yields the API's base URL."""
    with _Server(model, bill) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


class _Server(ThreadingHTTPServer):
    def __init__(self, model: ScriptedConversation, bill: Bill) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model, self.bill = model, bill
        self.one_at_a_time = threading.Lock()

    def complete(self, request: Json) -> Json:
        with self.one_at_a_time:
            message = assistant_message(self.model.reply(request), self.bill.calls)
            self.bill.add(request, message)
            return message


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        if self.path == "/v1/models":
            models = [{"id": MODEL_NAME, "object": "model", "max_model_len": WINDOW}]
            self._send(200, "application/json", json.dumps({"object": "list", "data": models}))
        else:
            self._send(404, "application/json", "{}")

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.path.endswith("/chat/completions"):
            self._send(200, "text/event-stream", _event_stream(self.server.complete(json.loads(body))))
        else:
            self._send(404, "application/json", "{}")

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the access log out of the table of results."""

    def _send(self, status: int, content_type: str, body: str) -> None:
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.end_headers()
        self.wfile.write(body.encode())


def _event_stream(message: Json) -> str:
    reason = "tool_calls" if message["tool_calls"] else "stop"
    return _chunk(message, None) + _chunk({}, reason) + "data: [DONE]\n\n"


def _chunk(delta: Json, finish_reason: str | None) -> str:
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    chunk = {"id": "c", "object": "chat.completion.chunk", "created": 0, "model": MODEL_NAME}
    return f"data: {json.dumps(chunk | {'choices': [choice]})}\n\n"
