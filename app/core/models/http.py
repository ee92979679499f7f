"""How to connect to a model server: past any proxy if it is on this machine, and so that Stop hangs up."""

import ipaddress
import socket
import ssl
import threading
from contextlib import AbstractContextManager, suppress
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx

from ..config import hidden_variables
from ..scope import cancel_flag

CONNECT_SECONDS = 5
_POLL_SECONDS = 0.2


@cache
def tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    # Servers print 0.0.0.0 as their address, and a connection to it stays on this machine.
    return address.is_loopback or address.is_unspecified


def client_options(*, use_proxy: bool) -> dict[str, Any]:
    """For a client of httpx, or of httpx2, which the OpenAI SDK uses."""
    return {"trust_env": use_proxy, "verify": tls(), "event_hooks": {"request": [_make_stoppable]}}


def without_client_variables() -> AbstractContextManager[None]:
    """On import, `ollama` builds a client from these, which we never use, and crashes on some values."""
    return hidden_variables(lambda name: name.upper().endswith("_PROXY") or name == "OLLAMA_HOST")


def _make_stoppable(request: Any) -> None:
    """A thread that waits on a silent server wakes only when its socket is shut."""
    cancel = cancel_flag()

    def trace(event: str, info: dict[str, Any]) -> None:
        if cancel and event.endswith(("connect_tcp.complete", "start_tls.complete")):
            connection = info["return_value"].get_extra_info("socket")
            threading.Thread(target=_hang_up_on, args=(cancel, connection), daemon=True).start()

    request.extensions["trace"] = trace
    # A connection that was kept would be watched for the wrong run.
    request.headers["Connection"] = "close"


def _hang_up_on(cancel: threading.Event, connection: socket.socket) -> None:
    while connection.fileno() != -1:
        if cancel.wait(_POLL_SECONDS):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            return
