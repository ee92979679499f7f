"""One GET request, over a connection that the sandbox's rules allow, within limits of size and time."""

import socket
import threading
import time
import zlib
from concurrent.futures import Future, wait
from dataclasses import dataclass
from email.message import Message
from urllib.parse import SplitResult, quote

from ..core.errors import ToolError
from ..core.hosts import Destination, HostRules
from ..core.scope import check_cancelled
from ..project.shell.network.dialing import (
    connect_to_proxy,
    dial,
    dial_directly,
    login_for,
    send_head,
    users_proxy,
)

MAX_BYTES = 5_000_000
_TOO_LARGE = f"The page is larger than {MAX_BYTES // 10**6} MB, so it was not fetched."
_HEADERS = (
    "User-Agent: mini-cursor",
    "Accept: text/markdown, text/html;q=0.9, */*;q=0.5",
    "Accept-Encoding: gzip",
    "Connection: close",
)
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Message
    body: bytes


def download(url: SplitResult, target: Destination, rules: HostRules, seconds: float) -> Reply:
    """The request has a thread of its own, since neither Stop nor a timeout can end a name's lookup."""
    from http.client import HTTPException

    reply: Future[Reply] = Future()
    deadline, is_over = time.monotonic() + seconds, threading.Event()

    def work() -> None:
        try:
            reply.set_result(_get(url, target, rules, seconds, is_over))
        except Exception as error:
            reply.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    try:
        while not wait([reply], _POLL_SECONDS).done and time.monotonic() < deadline:
            check_cancelled()
        return reply.result(0)
    except TimeoutError:
        raise ToolError(f"{target} did not send the page in time. The limit is {seconds:g} s.") from None
    except (OSError, HTTPException, ValueError, zlib.error) as error:
        raise ToolError(f"The page could not be fetched from {target}: {error}.") from None
    finally:
        is_over.set()


def _get(
    url: SplitResult, target: Destination, rules: HostRules, seconds: float, is_over: threading.Event
) -> Reply:
    from http.client import HTTPResponse

    host, body = url.netloc.encode("idna").decode(), b""
    path = quote((url.path or "/") + (f"?{url.query}" if url.query else ""), safe="%/?:@!$&'()*+,;=[]")
    proxy = users_proxy(target, "http", rules) if url.scheme == "http" else None
    with connect_to_proxy(proxy) if proxy else _connect(url, target, rules) as connection:
        if is_over.is_set():
            raise TimeoutError
        connection.settimeout(seconds)
        location, login = (f"http://{host}{path}", login_for(proxy)) if proxy else (path, [])
        send_head(connection, [f"GET {location} HTTP/1.1", f"Host: {host}", *login, *_HEADERS])
        with HTTPResponse(connection) as response:
            response.begin()
            if (response.length or 0) > MAX_BYTES:
                raise ToolError(_TOO_LARGE)
            while len(body) <= MAX_BYTES and not is_over.is_set() and (chunk := response.read1(65536)):
                body += chunk
    if response.length:
        raise ToolError(f"{target} hung up in the middle of the page.")
    if len(body) <= MAX_BYTES and response.getheader("Content-Encoding", "").lower() == "gzip":
        body = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(body, MAX_BYTES + 1)
    if len(body) > MAX_BYTES:
        raise ToolError(_TOO_LARGE)
    return Reply(response.status, response.headers, body)


def _connect(url: SplitResult, target: Destination, rules: HostRules) -> socket.socket:
    from ..core.models.http import tls

    if url.scheme == "http":
        return dial_directly(target, rules)
    return tls().wrap_socket(dial(target, rules), server_hostname=url.hostname)
