"""Stands between an agent and the model server, so that every agent's calls are counted in the same way."""

import http.client
import json
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

Json = dict[str, Any]
_CHAT_PATHS = ("/chat/completions", "/api/chat")


@dataclass
class Call:
    request: Json
    reply: str = ""
    """The text and the tool calls."""
    read: int = 0
    """Tokens of the prompt that the server had to read."""
    cached: int | None = None
    """Those that it had read before. Ollama does not say, and counts them as read."""
    written: int = 0
    began: float | None = None
    """When its first token came, by `time.monotonic`."""

    def take(self, line: bytes) -> None:
        """One line of a reply, in OpenAI's form or Ollama's."""
        try:
            record = dict(json.loads(line.removeprefix(b"data:")))
        except (ValueError, TypeError):
            return
        choice = (record.get("choices") or [record])[0]
        message = choice.get("delta") or choice.get("message") or {}
        self.reply += message.get("content") or ""
        for call in message.get("tool_calls") or ():
            self.reply += "".join(str(part) for part in call.get("function", {}).values())
        if any(value for name, value in message.items() if name != "role"):
            self.began = self.began or time.monotonic()
            self.written += 1  # A piece is about a token. This stands if the server's count never comes.
        if progress := record.get("prompt_progress"):
            self.read, self.cached = progress["processed"] - progress["cache"], progress["cache"]
        elif timings := record.get("timings"):
            self.read, self.cached = timings["prompt_n"], timings.get("cache_n")
            self.written = timings["predicted_n"]
        elif usage := record.get("usage"):
            self.cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
            self.read, self.written = usage["prompt_tokens"] - (self.cached or 0), usage["completion_tokens"]
        elif "eval_count" in record:
            self.read, self.written = record.get("prompt_eval_count", 0), record["eval_count"]


@dataclass
class Recording:
    url: str
    """What the agent is given as the server's address."""
    calls: list[Call] = field(default_factory=list)

    def tokens(self) -> dict[str, int | None]:
        cached = [call.cached for call in self.calls if call.cached is not None]
        return {
            "read": sum(call.read for call in self.calls),
            "cached": sum(cached) if cached else None,
            "written": sum(call.written for call in self.calls),
        }

    def sent(self) -> str:
        """The text of every message that the model was sent."""
        messages = (message for call in self.calls for message in call.request.get("messages", ()))
        return "\n".join(str(message.get("content") or "") for message in messages)


@contextmanager
def recording(url: str, added: Json) -> Iterator[Recording]:
    """`added` joins each chat request. At the end, calls still under way are dropped."""
    with _Recorder(url, added) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.recording
        finally:
            server.shutdown()
            for upstream in server.sockets:
                with suppress(OSError):
                    upstream.shutdown(socket.SHUT_RDWR)


class _Recorder(ThreadingHTTPServer):
    def __init__(self, url: str, added: Json) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target, self.added = urlsplit(url), added
        self.sockets: list[socket.socket] = []
        self.recording = Recording(f"http://127.0.0.1:{self.server_port}{self.target.path}")

    def connect(self) -> http.client.HTTPConnection:
        kind = http.client.HTTPSConnection if self.target.scheme == "https" else http.client.HTTPConnection
        connection = kind(self.target.hostname or "", self.target.port)
        connection.connect()
        self.sockets.append(connection.sock)
        return connection


class _Handler(BaseHTTPRequestHandler):
    server: _Recorder

    def log_message(self, *_: Any) -> None:
        return

    def do_GET(self) -> None:
        # Either side may hang up: the agent on a reply that it does not want, the server at the cap.
        with suppress(OSError, http.client.HTTPException):
            self._forward()

    do_POST = do_GET

    def _forward(self) -> None:
        body, call = self.rfile.read(int(self.headers.get("Content-Length", 0))), None
        if self.path.endswith(_CHAT_PATHS):
            call = Call(json.loads(body))
            self.server.recording.calls.append(call)
            body = json.dumps(call.request | self.server.added).encode()
        headers = {name: value for name in ("Authorization", "Content-Type") if (value := self.headers[name])}
        with closing(self.server.connect()) as connection:
            connection.request(self.command, self.path, body or None, headers)
            with connection.getresponse() as response:
                self.send_response(response.status)
                self.send_header("Content-Type", response.getheader("Content-Type", "application/json"))
                self.end_headers()
                for line in response:
                    if call:
                        call.take(line)
                    self.wfile.write(line)
