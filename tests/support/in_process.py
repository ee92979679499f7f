"""Hands this process's requests straight to a scripted model, with no connection between them."""

import contextvars
import http.client
import io

import httpx


class _Connection:
    """As much of a socket as `http.server` and `http.client` use."""

    def __init__(self, incoming):
        self.incoming, self.sent = incoming, b""

    def makefile(self, *_):
        return io.BytesIO(self.incoming)

    def sendall(self, data):
        self.sent += data


def answer_in_process(server, monkeypatch):
    """A reply then comes whole, and Stop cannot hang up on it. To test that, use `model_over_http`."""
    over_http = httpx.HTTPTransport.handle_request

    def handle_request(transport, request):
        if not str(request.url).startswith(f"{server.url}/"):
            return over_http(transport, request)
        return _answer(server, request)

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", handle_request)


def _answer(server, request):
    first = b"%s %s HTTP/1.1" % (request.method.encode(), request.url.raw_path)
    headers = [b"%s: %s" % pair for pair in request.headers.raw]
    connection = _Connection(b"\r\n".join([first, *headers, b"", request.read()]))
    # A function in the script must not see the scope of the run that asks.
    contextvars.Context().run(server.serve, connection)
    response = http.client.HTTPResponse(_Connection(connection.sent))
    response.begin()
    return httpx.Response(
        response.status, headers=response.getheaders(), stream=httpx.ByteStream(response.read())
    )
