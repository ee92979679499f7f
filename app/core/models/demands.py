"""Learns from a refusal what a server demands, and remembers it."""

import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..settings import Settings
from .notes import note_file, read_note, write_note
from .profile import ModelProfile

Lesson = dict[str, Any]
"""Fields of a ModelProfile."""

_KEPT_SECONDS = 30 * 24 * 3600
"""Servers are upgraded, and a lesson costs only one refused request to learn again."""
NO_IMAGES = (
    r"(not|n.t|no endpoints found that) support (image|vision|multi.?modal)|not a multi.?modal"
    r"|(images?|image inputs?|vision) (is|are) not supported|image_url.? is only supported|variant .image_url"
    r"|required for image input|only .text. content|at most 0 image"
)
"""How servers say that a model sees no image at all, and not that one image is at fault."""
_DEMANDS: tuple[tuple[str, str, object], ...] = (
    (NO_IMAGES, "sees_images", False),
    (r"role .user. after role .tool.|roles must alternate", "user_after_result", False),
    (r"tool.call.ids?\b.*\b9\b", "call_ids", "nine characters"),
    (r"reasoning_content.*(passed back|missing|required)|missing.*reasoning_content", "reasoning_back", True),
    (r"reasoning_content", "reasoning_back", False),
    (r"thought_signature", "signs_calls", True),
    (r"\bmax_tokens\b", "token_limit", "max_completion_tokens"),
    (r"json_schema|response_format", "json_form", "object"),
)
"""A refusal's words, and the value that the profile then needs."""
_OPTIONAL = {
    name: rf"\b{name}\b"
    for name in (
        *("temperature", "top_p", "top_k", "stop", "max_completion_tokens", "tool_choice", "stream_options"),
        *("response_format", "reasoning_effort", "timings_per_token", "return_progress", "format"),
        *("min_p", "presence_penalty", "reasoning_budget_tokens", "reasoning_budget_message"),
    )
} | {"chat_template_kwargs": r"chat_template|enable_thinking", "think": r"\bthink(ing)?\b"}
"""Parameters that a request can do without, and how a refusal names them."""


def lessons_in(reason: str, model: ModelProfile) -> Iterator[Lesson]:
    """What the refusal may be asking for, the likeliest first."""
    seen = set()
    for words, name, value in _DEMANDS:
        if re.search(words, reason, re.IGNORECASE) and name not in seen:
            seen.add(name)
            yield {name: value}
    found = ((re.search(words, reason, re.IGNORECASE), name) for name, words in _OPTIONAL.items())
    for _, name in sorted((match.start(), name) for match, name in found if match):
        yield {"refuses": (*model.refuses, name)}


def learnt(settings: Settings) -> Lesson:
    try:
        file = _file(settings)
        saved = read_note(file) if time.time() - file.stat().st_mtime < _KEPT_SECONDS else {}
        known = {name: value for _, name, value in _DEMANDS if saved.get(name) == value}
        known |= {"tools": False} if saved.get("tools") is False else {}
        refused = tuple(name for name in _OPTIONAL if name in saved.get("refuses", ()))
    except (OSError, TypeError):
        return {}
    return known | ({"refuses": refused} if refused else {})


def remember(settings: Settings, lesson: Lesson) -> None:
    write_note(_file(settings), learnt(settings) | lesson)


def _file(settings: Settings) -> Path:
    return note_file(settings.chat_url, settings.chat_model)
