"""A new conversation that begins as a copy of another's log."""

import json
import uuid

from ..core.errors import SetupError
from ..core.storage import read_records, write_private
from .conversation import Conversation
from .records import is_sound
from .runs import Run

_NOT_COPIED = ("conversation", "fork", "typed", "taken", "rule", "host")
"""Waiting tasks, and what the user has allowed for one conversation, stay with that one."""


def fork(original: Conversation) -> Conversation:
    records = [each for each in read_records(original.log) if is_sound(each)]
    records = [each for each in records if each["type"] not in _NOT_COPIED]
    starts = [each for each in records if each["type"] == "start"]
    if not starts:
        raise SetupError("This conversation has no turn yet, so there is nothing to fork.")
    last = starts[-1]["run_id"]
    if Run(original.root, last).has_checkpoints():  # Only the original may resume that task, or give it up.
        stand_in = uuid.uuid4().hex
        for start in (each for each in starts if each["run_id"] == last):
            start["run_id"] = stand_in
    copy = Conversation.new(original.root)
    origin = {"type": "fork", "of": original.id, "runs": [each["run_id"] for each in starts]}
    lines = [f"{json.dumps(each)}\n" for each in (copy.header, origin, *records)]
    write_private(copy.log, "".join(lines).encode())
    return copy
