from typing import Literal

from pydantic import BaseModel

Severity = Literal["high", "medium", "low"]


class Finding(BaseModel):
    """A fault that a model claims to see in a diff. Only its place has been checked."""

    path: str
    line: int
    severity: Severity
    problem: str
