"""Turns a server's failure into the error that says who must act."""

import json
import re
from collections.abc import Mapping

from ..errors import (
    MalformedCall,
    MiniCursorError,
    ModelError,
    NoServer,
    PromptTooLong,
    RequestRefused,
    ServerBusy,
    ServerLoading,
    ServerLost,
    SetupError,
    ToolsUnsupported,
)
from ..scope import check_cancelled
from ..secrets import hide
from ..settings import without_login
from .demands import NO_IMAGES

_TOO_LONG = re.compile(r"(?i)context (length|size|window)|too long|maximum context")
_NO_TOOLS = re.compile(r"(?i)not support tools|support tool use|tool.choice.* requires|tools param")
_BAD_CALL = re.compile(
    r"(?i)tool.?call|\bxml\b|pars\w+ (\w+ )?(json|input|function|argument)|invalid character|unmarshal"
    r"|end of json|expected element|invalid diff|output that does not match|^(unexpected )?eof$"
)
_CRASH = re.compile(r"(?i)runner|running the model|memory|cuda|crash|killed|terminated|connection|internal")
_BUSY = re.compile(r"(?i)overloaded|rate.?limit|server (is )?busy|too many requests")


def no_server(url: str) -> SetupError:
    check_cancelled()  # Stop closes the connection, which looks like a missing server.
    return NoServer(f"Nothing answers at {without_login(url)}. Start it, or run `mini-cursor setup`.")


def lost_server(url: str, cause: Exception) -> ModelError:
    check_cancelled()
    reason = str(cause).rstrip(".") or type(cause).__name__
    if "timed out" in reason:
        reason = "it was silent for too long. If it is only slow, raise the setting model_timeout"
    return ServerLost(f"The model server at {without_login(url)} was lost: {reason}.")


def refusal(status: int, body: str, headers: Mapping[str, str] | None = None) -> MiniCursorError:
    """For a response with an error's status."""
    reason = _reason(body)
    failed = f"The model server failed: {reason or f'HTTP {status}'}."
    if status in (401, 403):
        # The server's words are left out, since some quote the key.
        return SetupError(f"The model server refused access (HTTP {status}). Check its key.")
    # First, because such an error quotes the model, which may have written anything.
    if (status == 500 and _BAD_CALL.search(reason)) or "tool_use_failed" in body:
        return MalformedCall(failed, reason)
    if _NO_TOOLS.search(reason):
        return ToolsUnsupported(f"The model server cannot use tools: {reason}.")
    if status <= 500 and status != 429 and _TOO_LONG.search(reason):
        return PromptTooLong(
            f"The prompt is too long: {reason}. "
            "Give the model a larger window, and set MINI_CURSOR_CONTEXT_WINDOW to what it has."
        )
    if status == 503 and "loading" in reason.lower():
        return ServerLoading("The model server is still loading its model. Wait for that, and try again.")
    if status == 404 and not re.search(NO_IMAGES, reason, re.IGNORECASE):
        return SetupError(f"The model server says: {reason}. Check the address and the model's name.")
    if "insufficient_quota" in body:
        return ServerLost(failed)  # Waiting does not help, but the task can be resumed.
    if status in (408, 429, 502, 503, 504, 529) or _BUSY.search(reason):
        wait = (headers or {}).get("retry-after", "")
        return ServerBusy(failed, float(wait) if re.fullmatch(r"\d+(\.\d+)?", wait) else 0)
    return RequestRefused(failed, reason)


def error_in_stream(body: str) -> MiniCursorError:
    """Once a reply has begun, either the server has crashed or its parser has. Parsers' words vary."""
    error = refusal(500, body)
    if type(error) is not RequestRefused:
        return error
    return ServerLost(str(error)) if _CRASH.search(error.reason) else MalformedCall(str(error), error.reason)


def _reason(body: str) -> str:
    try:
        error = json.loads(body)["error"]
        text = str(error["message"] if isinstance(error, dict) else error)
    except (ValueError, LookupError, TypeError):
        error, text = None, body
    if isinstance(error, dict) and isinstance(name := error.get("param"), str) and name not in text:
        text = f"{name}: {text}"
    return " ".join(hide(text).split())[:300].rstrip(".")
