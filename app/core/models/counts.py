"""Corrects our estimate of a prompt's size by what the server has counted.

Only the question whether a prompt fits is corrected. Budgets for its parts stay as they are, since a part
that changed its length would lose the server's cache.
"""

import math
from pathlib import Path

from ..settings import Settings
from .notes import note_file, read_note, write_note

_TELLING_TOKENS = 1000
"""In a shorter prompt, the chat template's own text weighs too much."""
_BELIEVABLE = range(45, 301)
"""Real tokens for 100 estimated. Some servers leave what they had cached out of their count."""
_LEAST_PERCENT = 70
"""The next file may be denser than those before it."""
_STEP_PERCENT = 5

_percents: dict[Path, int] = {}


def real_tokens(settings: Settings, estimated: int) -> int:
    return math.ceil(estimated * _percent(_file(settings)) / 100)


def estimated_window(settings: Settings, window: int) -> int:
    """How many tokens, as we estimate them, the window holds."""
    return window * 100 // _percent(_file(settings))


def note_count(settings: Settings, estimated: int, counted: int) -> None:
    """The server has counted a prompt. Nothing else changes the correction within a process."""
    if estimated < _TELLING_TOKENS:
        return
    percent = math.ceil(100 * counted / estimated / _STEP_PERCENT) * _STEP_PERCENT
    if percent in _BELIEVABLE:
        _keep(_file(settings), max(percent, _LEAST_PERCENT))


def note_overflow(settings: Settings) -> None:
    """The server has found a prompt too long, so a correction downward no longer holds."""
    file = _file(settings)
    _keep(file, max(_percent(file), 100))


def _percent(file: Path) -> int:
    if file not in _percents:
        saved = read_note(file).get("percent", 0)
        _percents[file] = saved if saved in _BELIEVABLE else 100
    return _percents[file]


def _keep(file: Path, percent: int) -> None:
    if percent != _percent(file):
        _percents[file] = percent
        write_note(file, {"percent": percent})


def _file(settings: Settings) -> Path:
    return note_file(settings.chat_url, settings.chat_model, "counts")
