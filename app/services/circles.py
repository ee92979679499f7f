"""Notices a model that goes in circles. Long work is no sign of that; the same step again and again is."""

import hashlib
import json
import re
from collections.abc import Sequence

# Before Python 3.12, Pydantic makes a schema of no other TypedDict, and LangGraph's server needs one.
from typing_extensions import TypedDict

from ..prompts.transcript import last_step
from ..schemas.transcript import Entry

_REMEMBERED_STEPS = 24
_NUDGE_AT, _STOP_AT = 3, 4
_MOST_FAILED_STEPS = 8
_DURATION = re.compile(r"\d+(\.\d+)? ?m?s\b|\d+\.\d{3,}")


class Circles(TypedDict):
    recent: list[str]
    """The signatures of the last steps."""
    failed_steps: int
    """Steps in a row in which every call was refused, or the reply could not be used."""
    needs_nudge: bool
    is_stalled: bool


def watch(earlier: Circles | None, transcript: Sequence[Entry], files: str) -> Circles:
    """Adds the transcript's last step. `files` stands for the state of the files that it left."""
    if earlier is None:
        return Circles(recent=[], failed_steps=0, needs_nudge=False, is_stalled=False)
    reply, results = last_step(transcript)
    signature = _signature(reply, results, files)
    recent = [*earlier["recent"], signature][-_REMEMBERED_STEPS:]
    has_failed = reply.get("is_lost") or (results and all(each.get("is_lost") for each in results))
    failed_steps = earlier["failed_steps"] + 1 if has_failed else 0
    repeats = recent.count(signature)
    # A circle of several steps is one circle, and gets one nudge.
    was_circling = any(earlier["recent"].count(last) >= _NUDGE_AT for last in earlier["recent"][-1:])
    return Circles(
        recent=recent,
        failed_steps=failed_steps,
        needs_nudge=repeats == _NUDGE_AT and not was_circling,
        is_stalled=repeats >= _STOP_AT or failed_steps >= _MOST_FAILED_STEPS,
    )


def _signature(reply: Entry, results: Sequence[Entry], files: str) -> str:
    """The same calls, with the same results, on the same files. A test's duration does not count."""
    calls = [(call["name"], call["args"]) for call in reply.get("calls", ())] or reply["content"]
    outputs = [_DURATION.sub("", each["content"]) for each in results if each["kind"] in ("result", "note")]
    return hashlib.sha256(json.dumps([calls, outputs, files], sort_keys=True).encode()).hexdigest()[:12]
