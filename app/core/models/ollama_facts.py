"""What Ollama says of a model."""

import re
from typing import Any

from ..config import is_cloud_name
from ..errors import SetupError
from ..settings import Settings
from .http import is_loopback
from .network import Network, cached_layers
from .notes import note_file, read_note, write_note
from .ollama_api import OllamaApi
from .profiling import ServerFacts
from .window import fit_window, gpu_memory, system_memory

_BY_LAYER = ("attention.head_count", "attention.head_count_kv", "attention.sliding_window_pattern")
_ASSUMED_MEMORY = 3
"""Times the weights, for another machine. Every user then asks for one window, and the model stays loaded."""


def ollama_facts(settings: Settings) -> ServerFacts:
    name = settings.model
    show = OllamaApi(settings.base_url).show(name)
    if show is None:
        raise SetupError(f"Ollama has no model {name}. Run `mini-cursor setup`, or `ollama pull {name}`.")
    can = show.get("capabilities") or ["completion"]
    if "completion" not in can:
        raise SetupError(f"{name} is not a chat model. Choose one with `mini-cursor setup`.")
    temperature = re.search(r"^temperature\s+(\d+(?:\.\d+)?)\s*$", show.get("parameters") or "", re.MULTILINE)
    # A model that the user made from another keeps these two, whatever it is called.
    parent = (show.get("details") or {}).get("parent_model")
    info = show.get("model_info") or {}
    basename, architecture = info.get("general.basename"), info.get("general.architecture") or ""
    template = show.get("template") or ""
    network = _network(settings, show, architecture)
    return ServerFacts(
        "Ollama",
        remote=is_forwarded(name, show) or not is_loopback(settings.base_url),
        names=[each for each in (name, parent, basename) if each],
        window=_window(network, settings, is_forwarded(name, show)),
        largest_window=network.trained_window or None,
        parameters=network.parameters or None,
        tools="tools" in can,
        sees_images="vision" in can,
        thinks="thinking" in can,
        temperature=float(temperature[1]) if temperature else None,
        continues_replies=True,
        text_beside_calls=_shows_text_beside_calls(template, architecture),
        holds_calls=True,
        thinking_end="prefill" if _continues_after_thinking(template, architecture) else None,
    )


def _window(network: Network, settings: Settings, is_hosted: bool) -> int:
    if is_hosted and network.trained_window:
        return network.trained_window
    if is_loopback(settings.base_url):
        return fit_window(network, system_memory(), gpu_memory())
    return fit_window(network, int(network.weight_bytes * _ASSUMED_MEMORY))


def _network(settings: Settings, show: dict[str, Any], architecture: str) -> Network:
    facts = _own_facts(show, architecture)
    if any(facts.get(name, 0) in (None, []) for name in _BY_LAYER):
        # The verbose reply holds the whole vocabulary, so it is asked for only once for each model.
        file = note_file(settings.base_url, settings.model, show.get("modified_at"), facts)
        if not (whole := read_note(file)):
            verbose = OllamaApi(settings.base_url).show(settings.model, verbose=True)
            write_note(file, whole := _own_facts(verbose or {}, architecture))
        facts |= whole
    parameters = int((show.get("model_info") or {}).get("general.parameter_count") or 0)
    bits = re.search(r"\d+", (show.get("details") or {}).get("quantization_level") or "")
    weights = parameters * ((int(bits[0]) if bits else 4) + 1) / 8
    return Network(weights, parameters, facts.get("context_length") or 0, cached_layers(architecture, facts))


def _own_facts(show: dict[str, Any], architecture: str) -> dict[str, Any]:
    prefix, info = f"{architecture}.", show.get("model_info") or {}
    return {name.removeprefix(prefix): value for name, value in info.items() if name.startswith(prefix)}


def _shows_text_beside_calls(template: str, architecture: str) -> bool:
    """Qwen's template has `if .Content ... else if .ToolCalls`. Where we see none, we assume the same."""
    if architecture == "gemma4":
        return False  # Gemma 4's renderer puts the text after the results, and ends the turn there.
    return bool(template) and not re.search(r"else\s+if\s+[$\w]*\.ToolCalls", template)


def _continues_after_thinking(template: str, architecture: str) -> bool:
    """For other models, Ollama ends a reply that we begin, or leaves it no way to call a tool."""
    return architecture.startswith("qwen35") or (architecture.startswith("qwen3") and ".Thinking" in template)


def is_forwarded(name: str, show: dict[str, Any]) -> bool:
    return is_cloud_name(name) or bool(show.get("remote_host"))
