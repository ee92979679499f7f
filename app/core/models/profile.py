"""Facts about a model and its server."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Backend = Literal["Ollama", "llama.cpp", "LM Studio", "mlx-lm", "OpenAI-compatible"]
ThinkingEnd = Literal["server", "prefill", "note"]

MIN_WINDOW = 1024
"""Less does not hold our own instructions and a reply."""
MIN_TOOL_WINDOW = 4096
"""In a smaller window, the tools' own descriptions leave too little room for work."""
SMALL_PARAMETERS = 4_000_000_000


@dataclass(frozen=True)
class ModelProfile:
    """The defaults suit a capable model that we know nothing about."""

    name: str
    backend: Backend
    remote: bool
    """Prompts leave this machine."""
    family: str = "unknown"
    parameters: int | None = None
    size: Literal["small", "large"] = "large"
    """Small is under 4B parameters."""

    window: int = 4096
    """The default is Ollama's own, past which its OpenAI-compatible address cuts prompts silently."""
    longest_reply: int | None = None
    """In tokens. A hosted model refuses a higher cap, though its window has the room."""
    loaded: bool = True
    """LM Studio states a model's window only once it has loaded the model."""
    tools: bool = True
    """Assumed where the server does not say, and given up if it refuses them."""
    sees_images: bool = True
    """Assumed and given up in the same way."""
    thinks: bool = False
    thinking_switch: Literal["none", "on/off", "effort"] = "none"
    """A model that takes an effort cannot stop thinking, so it is asked for the least."""
    thinking_in_system: bool = False
    """The chat template writes the switch early, as in the system turn, so a change of it loses the cache."""
    thinking_end: ThinkingEnd = "note"
    """Long thinking is closed by the server, by a reply that we begin, or by a note in the last message."""
    prefill: bool = False
    """Replies in code are begun for the model, which keeps a weak one on task."""

    call_ids: Literal["any", "nine characters"] = "any"
    """The server's own ids go back to it if they are of this form."""
    user_after_result: bool = True
    """The user may speak straight after a tool's result. Otherwise a short reply is put between them."""
    text_beside_calls: bool = True
    """The chat template shows both. Otherwise the text is left out of the history, so that the calls stay."""
    holds_calls: bool = False
    """The server is silent until a call is whole, and drops one that it cannot parse."""
    reasoning_back: bool = False
    """Earlier replies are sent with their thinking."""
    signs_calls: bool = False
    """The first call of a reply must come back with a signature."""
    token_limit: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    json_form: Literal["schema", "object"] = "schema"
    """With `object`, the server takes no schema, and only the prompt gives the shape."""
    refuses: tuple[str, ...] = ()
    """Parameters that are never sent."""

    least_temperature: float = 0
    """For routes, plans and first drafts, which should not vary."""
    temperature: float = 0.8
    """For replies that should vary."""
    tool_temperature: float = 0.2
    """For the tool loop."""
    thinking_temperature: float = 0.8
    """Greedy decoding makes a thinking model loop."""
    top_p: float | None = None
    """None leaves it to the server, as it does for all that follow."""
    thinking_top_p: float | None = None
    top_k: int | None = None
    min_p: float | None = None
    presence_penalty: float | None = None
    thinking_presence_penalty: float | None = None

    code_tokens: int = 3000
    """How much retrieved code is shown."""

    sources: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Where each value came from. One that is not here is the default."""
    warnings: tuple[str, ...] = ()
    """Settings that the server cannot honour."""

    @property
    def how_to_widen(self) -> str:
        """The next step when the window is too small."""
        if self.sources.get("window") == "setting":
            return "Raise MINI_CURSOR_CONTEXT_WINDOW, or context_window in your config."
        if self.backend == "llama.cpp":
            return "Start llama-server with a larger window, as with `-c 8192`."
        if self.backend == "LM Studio":
            return "Load the model in LM Studio with a larger context length."
        return "Raise MINI_CURSOR_CONTEXT_WINDOW if the model can hold more."
