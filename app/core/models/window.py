"""Chooses a context window that fits in memory beside the model's weights."""

import re
from typing import Any

WINDOWS = (16384, 8192, 4096)
"""Larger windows push an 8B model off common GPUs, and our prompts do not need them."""
MEMORY_SHARE = 0.6
"""The rest is for the editor, the tests and the system."""


def fit_window(show: dict[str, Any], memory_bytes: int) -> int:
    """`show` is Ollama's /api/show reply. Pass total memory, not free: a changed window reloads the model."""
    spare = memory_bytes * MEMORY_SHARE - _weight_bytes(show)
    fitting = next((size for size in WINDOWS if size * _cache_bytes_per_token(show) <= spare), WINDOWS[-1])
    return min(fitting, trained_window(show) or fitting)


def trained_window(show: dict[str, Any]) -> int:
    return _fact(show, "context_length")


def parameter_count(show: dict[str, Any]) -> int:
    return int((show.get("model_info") or {}).get("general.parameter_count") or 0)


def _fact(show: dict[str, Any], name: str) -> int:
    facts = show.get("model_info") or {}
    value = facts.get(f"{facts.get('general.architecture')}.{name}") or 0
    return int(max(value) if isinstance(value, list) else value)


def _weight_bytes(show: dict[str, Any]) -> float:
    bits = re.search(r"\d+", (show.get("details") or {}).get("quantization_level") or "")
    return parameter_count(show) * ((int(bits[0]) if bits else 4) + 1) / 8


def _cache_bytes_per_token(show: dict[str, Any]) -> int:
    heads = _fact(show, "attention.head_count") or 1
    width = _fact(show, "attention.key_length") or _fact(show, "embedding_length") // heads
    # A key and a value, of two bytes each.
    return 4 * _fact(show, "block_count") * (_fact(show, "attention.head_count_kv") or heads) * width
