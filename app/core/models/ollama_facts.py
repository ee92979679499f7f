"""What Ollama says of a model."""

import re
from typing import Any

from ..config import is_cloud_name
from ..errors import SetupError
from ..settings import Settings
from .http import is_loopback
from .ollama_api import OllamaApi
from .profiling import ServerFacts
from .window import fit_window, gpu_memory, parameter_count, trained_window


def ollama_facts(settings: Settings) -> ServerFacts:
    import psutil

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
    basename = (show.get("model_info") or {}).get("general.basename")
    return ServerFacts(
        "Ollama",
        remote=is_forwarded(name, show) or not is_loopback(settings.base_url),
        names=[each for each in (name, parent, basename) if each],
        window=fit_window(show, psutil.virtual_memory().total, gpu_memory()),
        largest_window=trained_window(show) or None,
        parameters=parameter_count(show) or None,
        tools="tools" in can,
        thinks="thinking" in can,
        temperature=float(temperature[1]) if temperature else None,
        continues_replies=True,
        text_beside_calls=_shows_text_beside_calls(show.get("template") or ""),
        holds_calls=True,
    )


def _shows_text_beside_calls(template: str) -> bool:
    """Qwen's template has `if .Content ... else if .ToolCalls`. Where we see none, we assume the same."""
    return bool(template) and not re.search(r"else\s+if\s+[$\w]*\.ToolCalls", template)


def is_forwarded(name: str, show: dict[str, Any]) -> bool:
    return is_cloud_name(name) or bool(show.get("remote_host"))
