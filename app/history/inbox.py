"""What the user types while a task runs. It is in the log at once, so no stop or crash loses it."""

import uuid
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from .conversation import Conversation, Record

Kind = Literal["steer", "unread", "task", "paused"]


@dataclass(frozen=True)
class Waiting:
    id: str
    text: str
    kind: Kind
    """A `steer` is for the model's next step, and is `unread` once its task has ended or stopped.

    A `task` starts when no other runs. It is `paused` while the last task has failed or stopped before it.
    """


@dataclass(frozen=True)
class Inbox:
    conversation: Conversation

    def add(self, text: str, *, steers: bool) -> None:
        record = {"type": "typed", "id": uuid.uuid4().hex[:12], "content": text, "steers": steers}
        self.conversation.append(record, sync=True)

    def waiting(self) -> list[Waiting]:
        """Queued tasks, and steering that the model has not read. The oldest first."""
        records = list(self.conversation.records("typed", "taken", "start", "done"))
        taken = {name for each in records if each["type"] == "taken" for name in each["ids"]}
        return [
            Waiting(each["id"], each["content"], _kind(each, records[index:]))
            for index, each in enumerate(records)
            if each["type"] == "typed" and each["id"] not in taken
        ]

    def steering(self, known: Collection[str]) -> list[Waiting]:
        """The last task's new steering, and as `unread` any that a stop kept out of its `known` notes."""
        typed: dict[str, str] = {}
        lost: list[Waiting] = []
        for record in self.conversation.records("start", "typed", "taken"):
            if record["type"] == "start":
                typed, lost = {}, []
            elif record["type"] == "typed" and record["steers"]:
                typed[record["id"]] = record["content"]
            elif record["type"] == "taken":
                taken = [Waiting(name, typed.pop(name), "unread") for name in record["ids"] if name in typed]
                lost += [each for each in taken if record.get("for_model") and each.text not in known]
        return [*lost, *(Waiting(name, text, "steer") for name, text in typed.items())]

    def take(self, entries: Sequence[Waiting], *, for_model: bool = False) -> list[str]:
        """Removes them from what waits, and returns their texts."""
        if ids := [each.id for each in entries]:
            self.conversation.append({"type": "taken", "ids": ids, "for_model": for_model})
        return [each.text for each in entries]


def _kind(typed: Record, later: list[Record]) -> Kind:
    marks = [each for each in later if each["type"] in ("start", "done")]
    if typed["steers"]:
        return "unread" if marks else "steer"
    return "paused" if marks and marks[-1].get("status") in ("failed", "cancelled") else "task"
