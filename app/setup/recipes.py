"""What setup must know of a kind of model to convert it, and to give it to Ollama."""

from dataclasses import dataclass

from . import templates


@dataclass(frozen=True)
class Recipe:
    architecture: str
    pre_tokenizer: str
    bits: int
    template: str
    stop: str
    printed_tokens: tuple[str, ...] = ()
    """Special tokens that must reach the reply's text. A server drops the others from it."""


RECIPES = {
    "llama": Recipe("llama", "smollm", 8, templates.CHATML, "<|im_end|>"),
    "granite": Recipe("granite", "refact", 4, templates.GRANITE, "<|end_of_text|>", ("<|tool_call|>",)),
}
"""By a source's `kind`. `llama` is as SmolLM2 uses it."""
