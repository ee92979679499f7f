"""A scripted model behind Ollama's and OpenAI's HTTP APIs, on loopback. Everything else in a test is real."""

import json
import re
import socket
import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.stages import Staged, is_for, schema_of, stage_of, text_of


@dataclass
class Reply:
    content: str = ""
    thinking: str = ""
    calls: list = field(default_factory=list)
    """(name, arguments) pairs."""
    done_reason: str | None = "stop"
    """None drops the stream before its last record."""
    status: int = 200
    """Any other status sends `content` as the error."""
    headers: dict = field(default_factory=dict)
    """Sent with such an error."""
    error: str = ""
    """Ends the stream, after the content."""
    tokens: int = 10
    """How many the server says that the model wrote."""
    counts: dict = field(default_factory=dict)
    """More of the server's figures, for Ollama's last record, OpenAI's usage and llama.cpp's timings."""
    deltas: list = field(default_factory=list)
    """OpenAI's, as they are to be sent."""


class ModelServer:
    def __init__(self, handler=None):
        self.script = []
        """Each is a Reply, text, a dict sent as JSON, or a function from the request to those.

        A request takes the first that is meant for its stage, so that one more call breaks no test.
        """
        self.usual = {"route": self._likely_route, "review": {"requires_changes": False, "feedback": "Fine."}}
        """By stage: the reply when the script has none."""
        self.fallback = None
        """The same, for all other stages."""
        self.requests = []
        self.read_ahead = []
        """The requests for one token, which only fill the cache and take no reply from the script."""
        self.embedded = []
        self.capabilities = ["completion", "tools"]
        self.models = ["qwen3:8b", "nomic-embed-text"]
        self.show = {}
        """Extra fields for /api/show."""
        self.verbose_show = {}
        """More of them, for a request with `verbose`."""
        self.pages = {}
        """More pages, by path."""
        self.embed = bag_of_words
        """(model, text) -> vector. Raise ValueError to refuse the request."""
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), handler or Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def replies(self, *replies):
        self.script.extend(replies)

    def at(self, stage):
        """The requests of one stage."""
        return [request for request in self.requests if stage_of(request) == stage]

    def prompt(self, stage, index=0):
        return text_of(self.at(stage)[index])

    def wait_for_reading(self, count):
        """The text that was read ahead last, once so many requests have come."""
        deadline = time.monotonic() + 30
        while len(self.read_ahead) < count:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return text_of(self.read_ahead[-1])

    @property
    def stages(self):
        return [stage_of(request) for request in self.requests]

    def serve(self, connection):
        """Answers one request in the caller's thread."""
        self._http.finish_request(connection, self._http.server_address)

    def close(self):
        with suppress(OSError):  # Wakes the server's thread at once, where the system allows it.
            self._http.socket.shutdown(socket.SHUT_RDWR)
        self._http.shutdown()
        self._http.server_close()

    def _likely_route(self, request):
        """A test that scripts no route gets the one that fits its script and its words."""
        words = text_of(request).rpartition("Request:\n")[2].lower()
        if not (self.fallback or any(is_for(each, "plan") for each in self.script)):
            return {"task_type": "analysis"}
        if words.startswith("fix the failing test"):
            return {"task_type": "failing_tests"}
        return {"task_type": "debugging" if words.startswith("fix") else "editing"}

    def next_reply(self, request):
        if request.get("options", {}).get("num_predict", request.get("max_tokens")) == 1:
            self.read_ahead.append(request)
            return Reply("x", done_reason="length")
        self.requests.append(request)
        stage = stage_of(request)
        index = next((index for index, each in enumerate(self.script) if is_for(each, stage)), None)
        reply = self.usual.get(stage, self.fallback) if index is None else self.script.pop(index)
        reply = reply.reply if isinstance(reply, Staged) else reply
        reply = reply(request) if callable(reply) else reply
        if reply is None:
            return Reply(f"the script has no reply left for the {stage} stage", status=400)
        if isinstance(reply, Reply):
            return reply
        if isinstance(reply, dict) and stage == "plan" and not schema_of(request):
            return Reply(calls=[("propose_plan", reply)])
        return Reply(reply if isinstance(reply, str) else json.dumps(reply))


def bag_of_words(model, text, width=64):
    vector = [0.0] * width
    for word in re.findall(r"[a-z]+", text.lower()):
        vector[zlib.crc32(word.encode()) % width] += 1
    length = sum(value * value for value in vector) ** 0.5 or 1
    return [value / length for value in vector]


def _pieces(text):
    size = max(3, len(text) // 200)
    return [text[start : start + size] for start in range(0, len(text), size)]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle(self):
        try:
            super().handle()
        except (ConnectionError, json.JSONDecodeError):  # the client was killed while it talked to us
            return

    def _send(self, body, status=200, kind="application/json", headers=()):
        self.send_response(status)
        for name in headers:
            self.send_header(name, headers[name])
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def do_GET(self):
        models = self.server.owner.models
        pages = {
            "/api/version": {"version": "0.24.0"},
            "/api/tags": {"models": [{"name": name, "model": name, "size": 1000} for name in models]},
            "/api/ps": {"models": []},
            "/v1/models": {"data": [{"id": name} for name in models]},
        } | self.server.owner.pages
        self._send(pages.get(self.path, {"error": "not found"}), 200 if self.path in pages else 404)

    def do_POST(self):
        owner = self.server.owner
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if request["model"] not in owner.models:
            return self._send({"error": f"model '{request['model']}' not found"}, 404)
        if self.path == "/api/show":
            info = {"general.architecture": "qwen3", "qwen3.context_length": 40960}
            can = ["embedding"] if "embed" in request["model"] else owner.capabilities
            more = owner.verbose_show if request.get("verbose") else {}
            return self._send({"capabilities": can, "model_info": info} | owner.show | more)
        if self.path == "/api/embed":
            return self._embed(owner, request)
        reply = owner.next_reply(request | {"path": self.path, "headers": dict(self.headers)})
        if reply.status != 200:
            return self._send({"error": reply.content}, reply.status, headers=reply.headers)
        if self.path == "/api/chat":
            return self._ollama(reply)
        return self._send_events(self._openai_chunks(reply))

    def _embed(self, owner, request):
        texts = [request["input"]] if isinstance(request["input"], str) else request["input"]
        try:
            vectors = [owner.embed(request["model"], text) for text in texts]
        except ValueError as error:
            return self._send({"error": str(error)}, 400)
        owner.embedded.extend(texts)
        return self._send({"embeddings": vectors})

    def _ollama(self, reply):
        parts = [{"thinking": piece} for piece in _pieces(reply.thinking)]
        parts += [{"content": piece} for piece in _pieces(reply.content)]
        parts += [{"tool_calls": [{"function": {"name": n, "arguments": a}}]} for n, a in reply.calls]
        lines = [{"message": {"role": "assistant", "content": ""} | part, "done": False} for part in parts]
        if reply.error:
            lines.append({"error": reply.error})
        elif reply.done_reason:
            last = {"message": {"role": "assistant", "content": ""}, "done": True}
            lines.append(
                last
                | {"done_reason": reply.done_reason, "prompt_eval_count": 100, "eval_count": reply.tokens}
                | reply.counts
            )
        self._send("".join(json.dumps(line) + "\n" for line in lines), kind="application/x-ndjson")

    def _openai_chunks(self, reply):
        deltas = [{"reasoning": piece} for piece in _pieces(reply.thinking)]
        deltas += [{"content": piece} for piece in _pieces(reply.content)]
        for index, (name, arguments) in enumerate(reply.calls):
            function = {"name": name, "arguments": json.dumps(arguments)}
            deltas.append(
                {"tool_calls": [{"index": index, "id": "c", "type": "function", "function": function}]}
            )
        chunks = [
            {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta}]}
            for delta in deltas + reply.deltas
        ]
        if reply.error:
            chunks.append({"error": {"code": 500, "message": reply.error, "type": "server_error"}})
        elif reply.done_reason:
            chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": reply.done_reason}]})
            usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
            chunks.append({"choices": [], "usage": usage | reply.counts})
        return chunks

    def _send_events(self, chunks):
        self._send("".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks), kind="text/event-stream")
