"""What a tool may ask of a sub-agent: the agent's loop, on a fresh transcript and read-only."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class Errand:
    call_id: str
    """Of the call that starts it. The sub-agent's events name it as their `parent`."""
    request: str
    instruction: str
    tools: Collection[str]
    """The tools that it may call. It is offered all, since the server's cache begins with their list."""
    most_steps: int
