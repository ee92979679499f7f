"""A conversation as the model reads it. Plain JSON, so that checkpoints and the log can hold it."""

from typing import Any, Literal, NotRequired

# Before Python 3.12, Pydantic makes a schema of no other TypedDict, and LangGraph's server needs one.
from typing_extensions import TypedDict

Kind = Literal[
    "agents_md",
    "map",
    "skills",
    "summary",  # Stands for the turns before a `/compact`.
    "request",  # Starts a turn.
    "note",  # What the user adds to a request: feedback, a hint, a correction or an answer.
    "output",  # Of the user's own command.
    "code",
    "failure",
    "instruction",
    "progress",  # Stands for the steps of a task that have left the window.
    "reply",
    "result",  # Of a tool call, whether the model or our code made it.
    "event",  # Something that happened, such as an undo.
    "answer",  # Ends a turn, as does the next.
    "receipt",
]


class Call(TypedDict):
    id: str
    name: str
    args: dict[str, Any]
    echo: NotRequired[dict[str, Any]]
    """What the server sent with the call and wants back: its own `id`, and Gemini's `extra_content`."""


class Entry(TypedDict):
    kind: Kind
    content: str
    calls: NotRequired[list[Call]]
    """On a reply."""
    reasoning: NotRequired[str]
    """On a reply, if the server wants it back."""
    call: NotRequired[Call]
    """The call in whose result this entry stands. A result holds it without its long arguments."""
    is_lost: NotRequired[bool]
    """On a reply that could not be used, or the result of a call that was refused."""
    paths: NotRequired[list[str]]
    """The files whose text it shows."""
    facts: NotRequired[dict[str, dict[str, str]]]
    """On `progress`: what its text was made from."""
    request: NotRequired[str]
    """What `run_id` was asked for, once a summary has replaced its turn."""
    run_id: NotRequired[str]
    """On a receipt or an undo, with the next."""
    is_applied: NotRequired[bool]
    """That run's changes are on disk."""
