"""A loopback proxy for Ollama that remembers each text's vector, so that releases and runs share the work."""

import hashlib
import json
import sqlite3
import threading
import time
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx


@contextmanager
def caching_proxy(upstream, cache_file, seconds):
    """Yields its address. Once `seconds` went into new vectors, it refuses to make more."""
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.upstream, server.cache_file, server.seconds_left = upstream, cache_file, seconds
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            status, reply = 200, self.embed(body) if self.path == "/api/embed" else self.forward(body)
        except httpx.HTTPStatusError as error:
            status, reply = error.response.status_code, error.response.json()
        except (httpx.HTTPError, TimeoutError) as error:
            status, reply = 503, {"error": str(error)}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def forward(self, body):
        reply = httpx.post(self.server.upstream + self.path, json=body, timeout=600, trust_env=False)
        return reply.raise_for_status().json()

    def embed(self, body):
        keys = {
            text: hashlib.sha256(f"{body['model']} {text}".encode()).hexdigest() for text in body["input"]
        }
        select = "SELECT vector FROM vectors WHERE key = ?"
        with closing(sqlite3.connect(self.server.cache_file)) as db, db:
            db.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector TEXT)")
            if new := [text for text, key in keys.items() if not db.execute(select, (key,)).fetchone()]:
                made = zip(map(keys.get, new), map(json.dumps, self.make(body | {"input": new})), strict=True)
                db.executemany("INSERT INTO vectors VALUES (?, ?)", made)
            rows = [db.execute(select, (keys[text],)).fetchone() for text in body["input"]]
        return {"embeddings": [json.loads(vector) for (vector,) in rows]}

    def make(self, body):
        if self.server.seconds_left <= 0:
            raise TimeoutError("--embed-seconds is used up; run again to go on")
        started = time.monotonic()
        vectors = self.forward(body)["embeddings"]
        self.server.seconds_left -= time.monotonic() - started
        return vectors
