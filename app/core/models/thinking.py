"""How long a model may think, and how it is brought to its reply once that is used up.

Thinking that is cut costs more answers than no thinking at all. Thinking that ends in a sentence does not.
"""

from collections.abc import Sequence
from dataclasses import replace

from langchain_core.messages import AIMessage, BaseMessage

from ..tokens import estimate_tokens
from .profile import ModelProfile
from .request import MIN_REPLY_TOKENS, Request

CLOSING = "\n\nI have thought enough, and will now act on what I have."
_NOTE = "\n\nYour thinking so far:\n{thinking}\n\nThink no further. Give your reply now."
_LONGEST_TOKENS = 8192
"""At 15 tokens a second, this is nine minutes before each step."""


def with_room_to_think(request: Request, window: int, room: int) -> Request:
    """`room` is what the window has left. The reply keeps what it asked for, or else half of that."""
    allowance = min(window // 4, _LONGEST_TOKENS)
    most = min(room, request.max_tokens + allowance)
    for_reply = min(request.max_tokens, most // 2)
    return replace(request, max_tokens=most, thinking_tokens=min(allowance, most - for_reply))


def after_thinking(
    messages: Sequence[BaseMessage], request: Request, model: ModelProfile, thinking: str
) -> tuple[list[BaseMessage], Request]:
    """The request for the reply that follows `thinking`. All that the server has read stays as it is."""
    left = max(request.max_tokens - estimate_tokens(thinking + _NOTE), MIN_REPLY_TOKENS)
    request = replace(request, max_tokens=left, thinking_tokens=min(request.thinking_tokens, left // 2))
    if model.thinking_end == "prefill" and request.think and not request.schema:
        # With no text at all, Ollama would take the reply for more thinking. It applies no schema here.
        return [*messages, AIMessage("\n", additional_kwargs={"reasoning": thinking})], request
    # A message of its own would make many chat templates drop all earlier thinking.
    last = messages[-1].model_copy(update={"content": messages[-1].text + _NOTE.format(thinking=thinking)})
    return [*messages[:-1], last], replace(request, think=request.think and model.thinking_in_system)
