"""What a model's weights and its attention cache take of memory."""

from dataclasses import dataclass
from typing import Any

_BYTES_PER_NUMBER = 2
_BATCH_TOKENS = 512
"""A sliding layer keeps one batch of the prompt beside its own span."""
_FULL_LAYER_EVERY = {"gemma2": 2, "gemma3": 6, "gptoss": 2, "gpt-oss": 2}
"""The other layers slide. The files of these architectures do not say so."""


@dataclass(frozen=True)
class Layer:
    bytes_per_token: int
    span: int | None = None
    """The tokens that a sliding layer keeps. Any other keeps the whole window."""


@dataclass(frozen=True)
class Network:
    """A number that is not known is 0."""

    weight_bytes: float
    parameters: int
    trained_window: int
    layers: list[Layer]

    def cache_bytes(self, window: int) -> int:
        return sum(each.bytes_per_token * min(window, each.span or window) for each in self.layers)


def cached_layers(architecture: str, facts: dict[str, Any]) -> list[Layer]:
    """The layers that keep a cache of their own. `facts` has GGUF's names, less the architecture."""
    borrowing = (facts.get("attention.shared_kv_layers") or 0) + (facts.get("nextn_predict_layers") or 0)
    indexes = range((facts.get("block_count") or 0) - borrowing)
    # The layers in between are recurrent: their state does not grow with the window.
    interval = facts.get("full_attention_interval") or 1
    return [_layer(architecture, facts, index) for index in indexes if (index + 1) % interval == 0]


def _layer(architecture: str, facts: dict[str, Any], index: int) -> Layer:
    def fact(name: str, otherwise: int = 0) -> int:
        value = facts.get(name)
        if isinstance(value, list):
            value = value[index % len(value)] if value else None
        return otherwise if value is None else int(value)

    heads = fact("attention.head_count") or 1
    key = fact("attention.key_length", fact("embedding_length") // heads)
    value = fact("attention.value_length", key)
    span = None
    if fact("attention.sliding_window") and _slides(architecture, facts, index):
        key, value = fact("attention.key_length_swa", key), fact("attention.value_length_swa", value)
        span = fact("attention.sliding_window") + _BATCH_TOKENS
    return Layer(fact("attention.head_count_kv", heads) * (key + value) * _BYTES_PER_NUMBER, span)


def _slides(architecture: str, facts: dict[str, Any], index: int) -> bool:
    pattern = facts.get("attention.sliding_window_pattern") or _FULL_LAYER_EVERY.get(architecture, 1)
    if isinstance(pattern, list):
        return bool(pattern[index % len(pattern)])
    return bool((index + 1) % pattern)
