"""The tools by which a model steps out of its work. The tool loop itself acts on them."""

from typing import Literal

from pydantic import BaseModel

ASK, CONCLUDE = "ask_user", "conclude"


class AskUser(BaseModel):
    """Ask the user one question that the code cannot answer."""

    question: str


class Conclude(BaseModel):
    """Stop: no change is needed, it cannot be done, or a request taken for a question wants a change."""

    outcome: Literal["no_change", "cannot", "change_wanted"]
    reason: str


DIALOGUE: dict[str, type[BaseModel]] = {ASK: AskUser, CONCLUDE: Conclude}
