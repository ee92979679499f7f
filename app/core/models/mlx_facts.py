"""mlx-lm's server says nothing of a model, but the model's files are on this machine."""

import json
import os
from pathlib import Path

from .compatible_api import CompatibleApi, Json
from .http import is_loopback
from .network import Network, cached_layers
from .profiling import ServerFacts
from .window import fit_window, system_memory

_UNREAD_WINDOW = 32768
"""For a model whose files we cannot read. The server has no limit, and takes memory only as it needs it."""
_GGUF_NAMES = {
    "num_hidden_layers": "block_count",
    "hidden_size": "embedding_length",
    "full_attention_interval": "full_attention_interval",
    "num_attention_heads": "attention.head_count",
    "num_key_value_heads": "attention.head_count_kv",
    "num_kv_shared_layers": "attention.shared_kv_layers",
    "head_dim": "attention.key_length",
    "sliding_window": "attention.sliding_window",
    "sliding_window_pattern": "attention.sliding_window_pattern",
}


def is_mlx_lm(api: CompatibleApi, listed: dict[str, Json]) -> bool:
    """mlx-lm does not name itself, but its models have no owner, and it has a health page."""
    has_its_form = all(entry.keys() == {"id", "object", "created"} for entry in listed.values())
    return bool(listed) and has_its_form and api.own_page("/health") == {"status": "ok"}


def mlx_facts(api: CompatibleApi, name: str) -> ServerFacts:
    network = _network(name) if is_loopback(api.url) else None
    if network is None:
        return ServerFacts("mlx-lm", not is_loopback(api.url), window=_UNREAD_WINDOW, sees_images=False)
    window = fit_window(network, system_memory())
    return ServerFacts(
        "mlx-lm", False, window=window, largest_window=network.trained_window or None, sees_images=False
    )


def _network(name: str) -> Network | None:
    try:
        folder = _folder(name)
        config = json.loads((folder / "config.json").read_bytes())
        config = config.get("text_config") or config
        facts = {ours: config.get(theirs) for theirs, ours in _GGUF_NAMES.items()}
        if kinds := config.get("layer_types"):
            facts["attention.sliding_window_pattern"] = [kind == "sliding_attention" for kind in kinds]
        if rank := config.get("kv_lora_rank"):  # All heads share one compressed key, which is the value too.
            key = rank + config.get("qk_rope_head_dim", 0)
            facts |= {"attention.head_count_kv": 1, "attention.key_length": key, "attention.value_length": 0}
        weights = sum(file.stat().st_size for file in folder.glob("*.safetensors"))
        return Network(weights, 0, config.get("max_position_embeddings") or 0, cached_layers("", facts))
    except (OSError, ValueError, TypeError, AttributeError):
        return None


def _folder(name: str) -> Path:
    """A name is a folder, or a repository in Hugging Face's cache."""
    if Path(name).is_absolute():
        return Path(name)
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    home = Path(os.environ.get("HF_HOME") or caches / "huggingface")
    hub = Path(os.environ.get("HF_HUB_CACHE") or home / "hub").expanduser()
    repository = hub / f"models--{name.replace('/', '--')}"
    return repository / "snapshots" / (repository / "refs" / "main").read_text().strip()
