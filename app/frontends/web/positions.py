"""Places in a conversation's events that mean the same in its log and in the live stream."""

import re
from dataclasses import dataclass
from typing import NamedTuple, Self

from ...session import Conversation, Record
from .titling import Titling

PATTERN = r"^([0-9]{1,9})\.([0-9]{1,9})$"
_STREAMED = ("message", "thinking")
_SHOWN = (
    *_STREAMED,
    *("start", "route", "plan", "approval", "answer", "tool_call", "tool_result", "tool_error"),
    *("diff", "check", "review", "notice", "error", "done"),
)


class Position(NamedTuple):
    """The log joins streamed text, so that is counted in characters, from the last event of another type."""

    events: int = 0
    characters: int = 0

    @classmethod
    def parse(cls, text: str | None) -> Self:
        found = re.match(PATTERN, text or "")
        return cls(int(found[1]), int(found[2])) if found else cls()

    def after(self, record: Record) -> "Position":
        if record["type"] in _STREAMED:
            return Position(self.events, self.characters + len(record["content"]))
        return Position(self.events + 1, 0)

    def __str__(self) -> str:
        return f"{self.events}.{self.characters}"


@dataclass(frozen=True)
class Item:
    record: Record
    end: Position
    logged: bool = True
    """One that is not, such as `progress`, takes up no room."""

    def beyond(self, seen: Position) -> "Item | None":
        """What a reader who has come as far as `seen` still lacks of it."""
        if self.end < seen or (self.end == seen and self.logged):
            return None
        if self.record["type"] in _STREAMED and self.end.events == seen.events:
            unseen = self.record["content"][seen.characters - self.end.characters :]
            return Item(self.record | {"content": unseen}, self.end)
        return self


def stored_items(conversation: Conversation) -> list[Item]:
    items, position, titling = [], Position(), Titling()
    for record in conversation.records(*_SHOWN):
        position = position.after(record)
        items.append(Item(titling.titled(record), position))
    return items


def end_of(items: list[Item]) -> Position:
    return items[-1].end if items else Position()
