from typing import Literal

from pydantic import BaseModel


class WayOut(BaseModel):
    """What the model may say in place of a plan."""

    outcome: Literal["ask", "no_change", "cannot"]
    message: str
    """The question, or the reason."""
