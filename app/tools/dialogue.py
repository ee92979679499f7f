"""The tools that only a capable model gets, and only in a run. The tool loop itself acts on them."""

from typing import Literal

from pydantic import BaseModel

ASK, CONCLUDE, PROCESS = "ask_user", "conclude", "process"


class AskUser(BaseModel):
    """Ask the user what the code cannot answer."""

    question: str


class Conclude(BaseModel):
    """Stop: no change is needed, none can be made, or a question wants one."""

    outcome: Literal["no_change", "cannot", "change_wanted"]
    reason: str


class Attend(BaseModel):
    """Read new output of a & command."""

    id: int
    wait_for: str = ""
    stop: bool = False


DIALOGUE: dict[str, type[BaseModel]] = {ASK: AskUser, CONCLUDE: Conclude, PROCESS: Attend}
