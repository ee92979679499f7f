"""Web servers on loopback that note who called, and commands that call them."""

import shlex
import socket
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Page(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.heard.append((self.path, self.headers))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"hello")

    def do_CONNECT(self):
        self.server.heard.append((self.path, self.headers))
        self.send_response(200)
        self.end_headers()
        self.close_connection = False

    def log_message(self, *arguments):
        pass


@contextmanager
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Page) as server:
        server.heard, server.name = [], f"localhost:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def python(code):
    return shlex.join([sys.executable, "-c", code])


def get(name):
    return python(f"from urllib.request import urlopen; print(urlopen('http://{name}/').read().decode())")


def resolving(monkeypatch, **addresses):
    """Outside the sandbox, `NAME.test` has the given address, and no other name has any."""
    look_up = socket.getaddrinfo

    def resolve(host, *arguments, **options):
        address = addresses.get(host.removesuffix(".test"), host)
        return look_up(
            "127.0.0.1" if address == "localhost" else address,
            *arguments,
            **options | {"flags": socket.AI_NUMERICHOST},
        )

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
