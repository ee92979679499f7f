"""Tells the user why they have waited for the server to read again what it had read before."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from time import monotonic
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage

from ..scope import current_scope, notify
from ..tokens import estimate_tokens
from .profile import ModelProfile
from .request import Request

NOTICE_SECONDS = 10
_LOADING_SECONDS = 1
"""Ollama takes less when the model is in memory."""
_READ_PER_WRITTEN = 2
"""Any machine reads at least this many tokens in the time that it takes to write one."""
_NANOSECONDS = 1e9
_SERVER = "it had lost its cache, as it does after a restart or another conversation's or program's request"


@dataclass(frozen=True)
class _Prompt:
    messages: Sequence[BaseMessage]
    request: Request
    tokens: int
    """By the server's count."""


_last: dict[tuple[str, str], _Prompt] = {}
"""By conversation and model, the newest last."""
_REMEMBERED = 8


class CacheWatch:
    """Compares one request, and what the server says of it, with the conversation's last."""

    def __init__(self, messages: Sequence[BaseMessage], request: Request, model: ModelProfile) -> None:
        self._messages, self._request, self._model = messages, request, model
        self._key = (current_scope().owner, model.name)
        self._before = _last.get(self._key)
        self._started = monotonic()
        self._waited: float | None = None
        self._tokens = 0
        self._cached: int | None = None
        self._ollama: dict[str, Any] = {}

    def hear(self, chunk: AIMessageChunk) -> None:
        if self._waited is None:
            self._waited = monotonic() - self._started
        if usage := chunk.usage_metadata:
            self._tokens = usage["input_tokens"]
            self._cached = usage.get("input_token_details", {}).get("cache_read", self._cached)
        if timings := chunk.additional_kwargs.get("server", [{}])[0].get("timings"):
            self._cached = timings.get("cache_n", self._cached)
        if chunk.response_metadata.get("prompt_eval_duration"):
            self._ollama = chunk.response_metadata

    def explain_miss(self) -> None:
        """Call it once the reply is shown, so that no notice stands inside a sentence."""
        before, now = self._before, _Prompt(self._messages, self._request, self._tokens)
        # A question with its own system text, as for a commit message, is no part of the conversation.
        is_comparable = before is not None and before.messages[0] == now.messages[0]
        if not (now.tokens and (now.request.tools or is_comparable)):
            return
        _remember(self._key, now)
        if not (before and before.request.tools):
            return
        seconds = self._seconds_lost(before)
        if seconds > NOTICE_SECONDS:
            cause = self._cause(before, now)
            notify(f"The server spent about {seconds:.0f} s reading the conversation again, because {cause}.")

    def _seconds_lost(self, before: _Prompt) -> float:
        """Never more than the user has waited: the reply may have been fetched ahead."""
        waited = self._waited or 0
        unanswered = takewhile(lambda each: not isinstance(each, AIMessage), reversed(self._messages[1:]))
        new = max(self._tokens - before.tokens, sum(estimate_tokens(each.text) for each in unanswered))
        if self._cached is not None:
            read = max(self._tokens - self._cached, 1)
            return waited * (read - new) / read
        if self._ollama.get("eval_count"):  # Ollama does not say how much was cached.
            per_token = self._ollama.get("eval_duration", 0) / self._ollama["eval_count"] / _READ_PER_WRITTEN
            return min(waited, float(self._ollama["prompt_eval_duration"] - new * per_token) / _NANOSECONDS)
        return 0

    def _cause(self, before: _Prompt, now: _Prompt) -> str:
        if self._ollama.get("load_duration", 0) > _LOADING_SECONDS * _NANOSECONDS:
            return "it had unloaded the model"
        if list(before.request.tools) != list(now.request.tools):
            return "the list of tools changed"
        if _instructions(before) != _instructions(now):
            return "the instructions or skills changed"
        if not _has_only_grown(before, now):
            return "earlier messages were shortened to fit the window, or taken back"
        # A template that drops thinking leaves the prompt's start in the cache.
        drops_thinking = self._model.reasoning_back and self._cached != 0
        if drops_thinking and _requests(now) > _requests(before):
            return "the model's chat template drops its earlier thinking when a new request follows"
        return "thinking was switched on or off" if before.request.think != now.request.think else _SERVER


def _remember(key: tuple[str, str], prompt: _Prompt) -> None:
    _last.pop(key, None)
    _last[key] = prompt
    for oldest in list(_last)[:-_REMEMBERED]:
        _last.pop(oldest, None)


def _instructions(prompt: _Prompt) -> list[str]:
    """The system text, and what stands before the first request."""
    system, *first = prompt.messages[:2]
    return [system.text, *(each.text[: each.additional_kwargs.get("request_at", 0)] for each in first)]


def _has_only_grown(before: _Prompt, now: _Prompt) -> bool:
    """The last message of a request for JSON holds a side question, which is always replaced."""
    old = before.messages[:-1] if before.request.schema else before.messages
    pairs = zip(old, now.messages, strict=False)
    return len(old) <= len(now.messages) and all(new.text.startswith(each.text) for each, new in pairs)


def _requests(prompt: _Prompt) -> int:
    return sum("request_at" in each.additional_kwargs for each in prompt.messages)
