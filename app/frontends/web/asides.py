"""What the model was given between tasks. No event reports these, so they are read from the log."""

from typing import Literal

from pydantic import BaseModel

from ...core.exits import filtered
from ...session import Conversation


class Aside(BaseModel):
    kind: Literal["output", "summary"]
    """The output of the user's own command, or what `compact` made."""
    text: str
    after: str | None
    """The id of the last run before it."""


def stored_asides(conversation: Conversation) -> list[Aside]:
    asides, run_id = [], None
    for record in conversation.records("start", "output", "compaction"):
        if record["type"] == "start":
            run_id = record["run_id"]
        elif record["type"] == "output":
            asides.append(Aside(kind="output", text=filtered(record["content"]), after=run_id))
        elif record["entries"]:
            asides.append(
                Aside(kind="summary", text=filtered(record["entries"][-1]["content"]), after=run_id)
            )
    return asides
