"""Ollama's model management as its API reference gives it. Run as a program, it is `ollama serve`."""

import hashlib
import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

NETWORK = {
    "general.architecture": "qwen3",
    "general.parameter_count": 8_190_735_360,
    "qwen3.context_length": 40960,
    "qwen3.block_count": 36,
    "qwen3.attention.head_count": 32,
    "qwen3.attention.head_count_kv": 8,
    "qwen3.attention.key_length": 128,
}
PULL = [
    {"status": "pulling manifest"},
    {"status": "pulling a3de", "digest": "sha256:a3de", "total": 5_000_000_000},
    {"status": "pulling a3de", "digest": "sha256:a3de", "total": 5_000_000_000, "completed": 2_500_000_000},
    {"status": "pulling a3de", "digest": "sha256:a3de", "total": 5_000_000_000, "completed": 5_000_000_000},
    {"status": "pulling ae37", "digest": "sha256:ae37", "total": 1700, "completed": 1700},
    {"status": "verifying sha256 digest"},
    {"status": "writing manifest"},
    {"status": "success"},
]


class MockOllama(ThreadingHTTPServer):
    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.models = {}
        """Name -> its size, and extra fields for /api/show."""
        self.pulls = {}
        """Name -> the records with which its pull is answered, where they differ from PULL."""
        self.blobs, self.requests, self.loaded = {}, [], []
        self.load_error = None
        self.before_create = lambda: True
        """Return False to drop the request."""

    def add(self, name, size=1_000_000_000, can=("completion", "tools"), **show):
        self.models[name] = {"size": size, "capabilities": list(can), "model_info": NETWORK} | show

    def asked(self, path):
        return [body for asked, body in self.requests if asked == path]

    def start(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, *records, status=200):
        self.send_response(status)
        self.end_headers()
        self.wfile.write("".join(json.dumps(record) + "\n" for record in records).encode())

    def do_HEAD(self):
        self.send(status=200 if self.path.removeprefix("/api/blobs/") in self.server.blobs else 404)

    def do_GET(self):
        models = self.server.models.items()
        tags = [{"name": n if ":" in n else f"{n}:latest", "size": model["size"]} for n, model in models]
        pages = {"/api/version": {"version": "0.24.0"}, "/api/ps": {"models": self.server.loaded}}
        self.send((pages | {"/api/tags": {"models": tags}})[self.path])

    def do_POST(self):
        data = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.startswith("/api/blobs/"):
            return self.blob(data)
        body = json.loads(data)
        self.server.requests.append((self.path, body))
        if self.path not in ("/api/pull", "/api/create") and body["model"] not in self.server.models:
            return self.send({"error": f"model '{body['model']}' not found"}, status=404)
        return getattr(self, self.path.removeprefix("/api/"))(body["model"], body)

    def blob(self, data):
        digest = self.path.removeprefix("/api/blobs/")
        if digest in self.server.blobs:
            return None  # Ollama resets the connection
        if digest != f"sha256:{hashlib.sha256(data).hexdigest()}":
            return self.send({"error": "digest mismatch"}, status=400)
        self.server.blobs[digest] = data
        return self.send(status=201)

    def show(self, name, _):
        model = self.server.models[name]
        self.send(model, status=500 if "error" in model else 200)

    def pull(self, name, _):
        records = self.server.pulls.get(name, PULL)
        if records[-1] == {"status": "success"}:
            self.server.add(name, can=["embedding"] if "embed" in name else ["completion", "tools"])
        self.send(*records)

    def create(self, name, body):
        if self.server.before_create():
            size = sum(len(self.server.blobs[digest]) for digest in body["files"].values())
            self.server.add(name, size, can=["completion" if "template" in body else "embedding"])
            self.send({"status": "writing manifest"}, {"status": "success"})

    def chat(self, *_):
        if self.server.load_error:
            return self.send({"error": self.server.load_error}, status=500)
        last = {"done": True, "done_reason": "stop", "prompt_eval_count": 200, "eval_count": 200}
        return self.send({"message": {"role": "assistant", "content": "Hello."}} | last)

    def embed(self, *_):
        self.send({"embeddings": [[0.6, 0.8]]})


if __name__ == "__main__":
    assert sys.argv[1:] == ["serve"]
    with Path("starts.jsonl").open("a") as starts:
        starts.write(json.dumps({k: v for k, v in os.environ.items() if "OLLAMA" in k or k == "HOME"}) + "\n")
    MockOllama(int(os.environ["OLLAMA_HOST"].rpartition(":")[2])).serve_forever()
