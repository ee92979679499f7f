"""Chooses a context window that fits in memory beside the model's weights."""

import re
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

WINDOWS = (16384, 8192, 4096)
"""Larger windows push an 8B model off common GPUs, and our prompts do not need them."""
MEMORY_SHARE = 0.6
"""The rest is for the editor, the tests and the system."""
GPU_SHARE = 0.9
"""The rest is for the display and the server's own buffers."""


def fit_window(show: dict[str, Any], memory_bytes: int, gpu_bytes: int = 0) -> int:
    """`show` is Ollama's /api/show reply. Pass total memory, not free: a changed window reloads the model."""
    on_gpu = gpu_bytes * GPU_SHARE
    # A model that spills out of the GPU is several times slower, so a smaller window inside it comes first.
    fitting = _largest(show, on_gpu) or _largest(show, on_gpu + memory_bytes * MEMORY_SHARE) or WINDOWS[-1]
    return min(fitting, trained_window(show) or fitting)


def _largest(show: dict[str, Any], room: float) -> int:
    spare = room - _weight_bytes(show)
    return next((size for size in WINDOWS if size * _cache_bytes_per_token(show) <= spare), 0)


@cache
def gpu_memory() -> int:
    """Bytes, in NVIDIA's cards or else AMD's on Linux. Apple's GPU shares the system's memory."""
    query = ["nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits"]
    try:
        listed = subprocess.run(query, capture_output=True, text=True, timeout=5, check=True).stdout
        return sum(int(size) for size in listed.split() if size.isdecimal()) * 2**20
    except (OSError, subprocess.SubprocessError):
        cards = Path("/sys/class/drm").glob("card[0-9]/device/mem_info_vram_total")
        return sum(int(card.read_text()) for card in cards)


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
