"""Applies the secrets filter to whatever leaves: a request, an event, a log record, a result or an error."""

import logging
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar, cast

from pydantic import BaseModel

from .errors import MiniCursorError
from .known_values import KnownValues
from .secrets import ANY_TEXT, hide, memory, placeholder, replace_secrets, secret_spans

Data = TypeVar("Data")

_SHELL_SYNTAX = re.compile(r"[\s`|;&<>]|\$\(")
_SHORTEST_CACHED = 200
_STREAM_CONTEXT = 4000
_UNFINISHED = re.compile(
    r"""(?i)(?:pass\w*|pwd|secret|token|key)["']?\s*[:=][^\n]{0,200}\Z|(?<![!-~])[!-~]*\Z"""
)
"""The end of a stream that may yet become a secret: a value after a telling name, or the last word."""


def filtered(data: Data) -> Data:
    """A copy of text, JSON data or a Pydantic model, with a placeholder for each secret."""
    return cast("Data", _filtered(data, is_command=False))


def _filtered(data: Any, is_command: bool) -> Any:
    if isinstance(data, str):
        return _command(data) if is_command else _text(data)
    if type(data) in (list, tuple):
        return type(data)(_filtered(each, is_command) for each in data)
    if isinstance(data, dict):
        return {name: _field(data, name) for name in data}
    if isinstance(data, BaseModel):
        changed = {name: new for name, new in filtered(dict(data)).items() if new != getattr(data, name)}
        return data.model_copy(update=changed) if changed else data
    return data


def _field(record: dict[str, Any], name: str) -> Any:
    value = record[name]
    if name == "workspace" and record.get("type") == "start":  # Front ends open this folder.
        return value
    is_question = name == "summary" and "options" in record
    return _filtered(value, is_command=is_question or name == "commands")


def _text(text: str) -> str:
    return hide(text, ANY_TEXT) if len(text) < _SHORTEST_CACHED else _long_text(text, memory().known)


@lru_cache(maxsize=2048)
def _long_text(text: str, known: KnownValues) -> str:
    """Each request repeats the transcript. It is searched again only when `known` has grown."""
    return hide(text, ANY_TEXT)


def _command(text: str) -> str:
    """The user must see what they approve, so shell code cannot pass for a password."""
    return replace_secrets(text, lambda it: it if _SHELL_SYNTAX.search(it) else placeholder(it), ANY_TEXT)


def describe_error(error: BaseException) -> str:
    if isinstance(error, MiniCursorError):
        return filtered(str(error))
    return filtered(f"Unexpected {type(error).__name__}: {error}. Run with --debug to see where.")


class FilteredFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return filtered(super().format(record))


class FilteredStream:
    """Passes on text that comes in pieces, holding back an end that may be the start of a secret."""

    def __init__(self, show: Callable[[str], None]) -> None:
        self._show = show
        self._shown = ""
        self._held = ""

    def add(self, piece: str) -> None:
        self._held += piece
        unfinished = _UNFINISHED.search(self._held)
        end = unfinished.start() if unfinished else len(self._held)
        self._release(min([end, *self._begun_phrases()]))

    def end(self) -> None:
        self._release(len(self._held))

    def _begun_phrases(self) -> list[int]:
        """Where a known value of several words may have begun."""
        held = self._held
        phrases = [each for each in memory().known.holders if not re.fullmatch(r"[!-~]+", each)]
        return [
            start
            for phrase in phrases
            for start in range(max(len(held) - len(phrase), 0), len(held))
            if phrase.startswith(held[start:])
        ]

    def _release(self, count: int) -> None:
        if not count:
            return
        text, done = self._shown + self._held, len(self._shown)
        last, pieces = done + count, []
        for start, end in secret_spans(text, ANY_TEXT):
            if end > last:
                last = max(min(start, last), done)
            elif end > done:
                pieces += [text[done:start], placeholder(text[start:end])]
                done = end
        self._shown, self._held = text[:last][-_STREAM_CONTEXT:], text[last:]
        if released := "".join([*pieces, text[done:last]]):
            self._show(released)
