"""Small real calls, made as a task would make them, that show whether a model works and how fast."""

import uuid
from dataclasses import dataclass

from ..core.scope import Scope, entered
from ..core.settings import Settings
from ..schemas.events import Usage

_CODE = "def area(width, height):\n    return width * height\n\n" * 16


@dataclass(frozen=True)
class Speed:
    """Tokens a second."""

    reading: float
    writing: float


def ask(outer: Scope, settings: Settings, prompt: str, *, max_tokens: int) -> Usage:
    """One call under `settings`, in the folder of `outer`, which also receives its notices."""
    from langchain_core.messages import HumanMessage

    from ..core.chat import Request, complete

    scope = Scope(outer.root, emit=outer.emit, said=outer.said)
    scope.settings = settings.model_copy(update={"thinking": "off"})
    with entered(scope):
        complete([HumanMessage(prompt)], Request(max_tokens=max_tokens))
    return scope.usage


def measure_speed(scope: Scope) -> Speed:
    settings = scope.settings
    count = "Count from 1 to 50 in words."
    # This loads the model and leaves the prompt in its cache, so that the next call only writes.
    ask(scope, settings, count, max_tokens=2)
    writing = ask(scope, settings, count, max_tokens=24)
    # A new first word keeps the server from answering out of its cache.
    reading = ask(scope, settings, f"{uuid.uuid4().hex[:6]}\n{_CODE}What is this?", max_tokens=1)
    return Speed(
        reading.input_tokens / max(reading.seconds, 0.001),
        writing.output_tokens / max(writing.seconds, 0.001),
    )
