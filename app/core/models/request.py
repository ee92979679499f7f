from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

MIN_REPLY_TOKENS = 64


@dataclass(frozen=True)
class Request:
    """How one reply is to be made, in terms that both back ends understand."""

    max_tokens: int
    temperature: float = 0
    top_p: float | None = None
    """Filled in from the model's profile, as are the next three."""
    top_k: int | None = None
    min_p: float | None = None
    presence_penalty: float | None = None
    think: bool = False
    """Whether this call is worth thinking about. The `thinking` setting and the model have the last word."""
    thinking_tokens: int = 0
    """The part of `max_tokens` after which thinking is closed. Filled in where the model will think."""
    skips_thinking: bool = False
    """`think` is on only to keep the cache. A server that can close the thinking at once is asked to."""
    schema: dict[str, Any] | None = None
    tools: Sequence[dict[str, Any]] = ()
    prefill: str = ""
    """The start of the reply, where the server can continue one. It must not end in a newline."""
    stop: Sequence[str] = ()
    """Text that ends a prefilled reply."""
    show: bool = False
    """Stream the reply to the user as `message` events. Thinking is always streamed."""

    @property
    def effort(self) -> str:
        """`think`, for a model that cannot stop thinking."""
        return "medium" if self.think else "low"

    @property
    def sampling(self) -> dict[str, float]:
        """What is not left to the server, under the names that all servers use."""
        names = ("temperature", "top_p", "top_k", "min_p", "presence_penalty")
        return {name: value for name in names if (value := getattr(self, name)) is not None}
