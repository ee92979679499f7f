"""What the user types while a task runs. It is in the log at once, so no stop or crash loses it."""

import uuid
from collections.abc import Collection
from dataclasses import dataclass

from .conversation import Conversation, Record


@dataclass(frozen=True)
class Inbox:
    conversation: Conversation

    def add(self, text: str, *, steers: bool) -> None:
        record = {"type": "typed", "id": uuid.uuid4().hex[:12], "content": text, "steers": steers}
        self.conversation.append(record, sync=True)

    def steering(self) -> list[str]:
        """All that was meant for the last task, whether or not the model has read it."""
        return [each["content"] for each in self._for_last_task()]

    def mark_read(self, texts: Collection[str]) -> None:
        waiting = {each["id"] for each in self.waiting()}
        self.take(
            [each for each in self._for_last_task() if each["content"] in texts and each["id"] in waiting]
        )

    def waiting(self) -> list[Record]:
        """Queued tasks, and steering that the model has not read. The oldest first."""
        records = list(self.conversation.records("typed", "taken"))
        taken = {name for each in records if each["type"] == "taken" for name in each["ids"]}
        return [each for each in records if each["type"] == "typed" and each["id"] not in taken]

    def take(self, records: list[Record]) -> None:
        if records:
            self.conversation.append({"type": "taken", "ids": [each["id"] for each in records]})

    def _for_last_task(self) -> list[Record]:
        found: list[Record] = []
        for record in self.conversation.records("start", "typed"):
            found = [] if record["type"] == "start" else [*found, record]
        return [each for each in found if each["steers"]]
