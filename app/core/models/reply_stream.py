"""Sorts a streamed reply into thinking and answer, and keeps tags and printed tool calls off the screen."""

import re
from collections.abc import Callable

from .text_calls import CALL_START

_OPEN, _CLOSE = "<think>", "</think>"
_LAG = 16
"""Characters held back, since a tag can be split across chunks."""
_BEGUN_TAG = re.compile(r"<[^\s<>]{0,40}\Z")
_LOOP_SPAN = 900


class ReplyStream:
    def __init__(self, on_thinking: Callable[[str], None], on_answer: Callable[[str], None]) -> None:
        self._on_thinking, self._on_answer = on_thinking, on_answer
        self._raw = ""
        self._thinking = ""
        self._answer = ""
        self._recent = ""
        self._apart = ""

    @property
    def text(self) -> str:
        return _split(self._raw)[1]

    @property
    def thinking(self) -> str:
        """Whether the server sent it apart, or between tags in the text."""
        return self._apart or _split(self._raw)[0]

    @property
    def is_looping(self) -> bool:
        """Whether the reply's end is one phrase, over and over."""
        tail = self._recent
        period = _LOOP_SPAN - 200 - tail.rfind(tail[-200:], 0, -1)
        return len(tail) == _LOOP_SPAN and period <= _LOOP_SPAN // 4 and tail[period:] == tail[:-period]

    def add(self, content: str, thinking: str) -> None:
        self._recent = (self._recent + thinking + content)[-_LOOP_SPAN:]
        if thinking:
            self._on_thinking(thinking)
        self._apart += thinking
        self._raw += content
        inline, answer = _split(self._raw)
        call = CALL_START.search(answer) or _BEGUN_TAG.search(answer, max(len(answer) - 41, 0))
        safe = answer[: min(call.start() if call else len(answer), max(0, len(answer) - _LAG))]
        self._show(inline if _CLOSE in self._raw else inline[:-_LAG], safe.rstrip())

    def end(self, answer: str) -> None:
        """Show what is left of `answer`, which is the text without any calls that were found in it."""
        self._show(_split(self._raw)[0], answer.rstrip())

    def _show(self, thinking: str, answer: str) -> None:
        if thinking and self._answer and not self._thinking:
            # What looked like the answer was thinking with no opening tag, and is on the screen already.
            self._thinking, self._answer = self._answer, ""
        if len(thinking) > len(self._thinking):
            self._on_thinking(thinking[len(self._thinking) :])
            self._thinking = thinking
        if len(answer) > len(self._answer):
            self._on_answer(answer[len(self._answer) :])
            self._answer = answer


def _split(raw: str) -> tuple[str, str]:
    """Thinking and answer. Tags count only at the start: later ones belong to code or a quoted file."""
    text = raw.lstrip()
    thinking, closed, answer = text.removeprefix(_OPEN).partition(_CLOSE)
    unopened = closed and not any(
        sign in thinking for sign in (_OPEN, "```", '{"', "<tool_call", "<function")
    )
    if text.startswith(_OPEN) or (unopened and not thinking.endswith(("`", '"', "'"))):
        return thinking.lstrip(), answer.lstrip()
    return "", raw
