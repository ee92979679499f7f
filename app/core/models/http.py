"""What both back ends share: how to connect, and how a server's failure becomes one of our errors."""

import ipaddress
import json
import re
import ssl
from functools import cache
from urllib.parse import urlsplit

import httpx

from ..errors import (
    MiniCursorError,
    ModelError,
    NoServer,
    PromptTooLong,
    ServerLoading,
    ServerLost,
    SetupError,
    ToolsUnsupported,
)
from ..settings import without_login

CONNECT_SECONDS = 5
_TOO_LONG = re.compile(r"context (length|size|window)|too long|maximum context", re.IGNORECASE)
_NO_TOOLS = re.compile(r"not support tools|tool.choice|tools param|pars\w+ (the )?tool.call", re.IGNORECASE)


@cache
def tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def no_server(url: str) -> SetupError:
    return NoServer(f"Nothing answers at {without_login(url)}. Start it, or run `mini-cursor setup`.")


def lost_server(url: str, cause: Exception) -> ModelError:
    reason = str(cause).rstrip(".") or type(cause).__name__
    return ServerLost(f"The model server at {without_login(url)} was lost: {reason}.")


def refusal(status: int, body: str) -> MiniCursorError:
    reason = " ".join(_reason(body).split())[:300].rstrip(".")
    if _NO_TOOLS.search(reason):
        return ToolsUnsupported(f"The model server cannot use tools: {reason}.")
    if status < 500 and _TOO_LONG.search(reason):
        return PromptTooLong(
            f"The prompt is too long: {reason}. "
            "Give the model a larger window, and set MINI_CURSOR_CONTEXT_WINDOW to what it has."
        )
    if status == 503 and "loading" in reason.lower():
        return ServerLoading("The model server is still loading its model. Wait for that, and try again.")
    if status in (401, 403):
        # The server's words are left out, since some quote the key.
        return SetupError(f"The model server refused access (HTTP {status}). Check its key.")
    if status == 404:
        return SetupError(f"The model server says: {reason}. Check the address and the model's name.")
    kind = ServerLost if status in (502, 503, 504) else ModelError
    return kind(f"The model server failed: {reason or f'HTTP {status}'}.")


def _reason(body: str) -> str:
    try:
        error = json.loads(body)["error"]
        return str(error["message"] if isinstance(error, dict) else error)
    except (ValueError, LookupError, TypeError):
        return body
