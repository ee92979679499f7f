from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Request:
    """How one reply is to be made, in terms that both back ends understand."""

    max_tokens: int
    temperature: float = 0
    think: bool = False
    """Whether this call is worth thinking about. The `thinking` setting and the model have the last word."""
    schema: dict[str, Any] | None = None
    tools: Sequence[dict[str, Any]] = ()
    prefill: str = ""
    """The start of the reply, where the server can continue one. It must not end in a newline."""
    stop: Sequence[str] = ()
    """Text that ends a prefilled reply."""
    show: bool = False
    """Stream the reply to the user as `message` events. Thinking is always streamed."""
