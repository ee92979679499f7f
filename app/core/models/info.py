"""What a server says of its model. Strategy, thinking and sampling are chosen from this."""

import re
from dataclasses import dataclass
from typing import Any

import httpx

from ..config import is_cloud_name
from ..errors import SetupError
from ..settings import Settings, without_login
from .http import is_loopback, no_server, refusal
from .ollama_api import CONNECT_SECONDS, OllamaApi
from .window import fit_window, parameter_count, trained_window

UNKNOWN_WINDOW = 4096
"""Ollama's own default, past which its OpenAI-compatible address cuts prompts silently."""
SMALL_PARAMETERS = 4_000_000_000
USUAL_TEMPERATURE = 0.8


@dataclass(frozen=True)
class ModelInfo:
    name: str
    tools: bool
    thinking: bool
    window: int
    remote: bool
    """Prompts leave this machine."""
    parameters: int | None = None
    prefill: bool = False
    """The server continues a reply that we have begun."""
    size: str = "auto"
    """The `model_size` setting."""
    temperature: float = USUAL_TEMPERATURE
    """For replies that should vary."""

    @property
    def small(self) -> bool:
        if self.size != "auto":
            return self.size == "small"
        return self.parameters is not None and self.parameters < SMALL_PARAMETERS


def ollama_info(settings: Settings) -> ModelInfo:
    import psutil

    name = settings.model
    show = OllamaApi(settings.base_url).show(name)
    if show is None:
        raise SetupError(f"Ollama has no model {name}. Run `mini-cursor setup`, or `ollama pull {name}`.")
    can = show.get("capabilities") or ["completion"]
    if "completion" not in can:
        raise SetupError(f"{name} is not a chat model. Choose one with `mini-cursor setup`.")
    window = settings.context_window or fit_window(show, psutil.virtual_memory().total)
    return ModelInfo(
        name,
        tools="tools" in can,
        thinking="thinking" in can,
        window=min(window, trained_window(show) or window),
        remote=is_forwarded(name, show) or not is_loopback(settings.base_url),
        parameters=parameter_count(show) or None,
        prefill=True,
        size=settings.model_size,
        temperature=_temperature(settings, show.get("parameters") or ""),
    )


def _temperature(settings: Settings, parameters: str) -> float:
    """A model's own value is passed over if it is too low to make two candidates differ."""
    if settings.temperature is not None:
        return settings.temperature
    stated = re.search(r"^temperature\s+(\d+(?:\.\d+)?)\s*$", parameters, re.MULTILINE)
    return float(stated[1]) if stated and float(stated[1]) >= 0.5 else USUAL_TEMPERATURE


def is_forwarded(name: str, show: dict[str, Any]) -> bool:
    return is_cloud_name(name) or bool(show.get("remote_host"))


def openai_info(settings: Settings) -> ModelInfo:
    """Such servers do not list capabilities. Tools are assumed, and given up if the server refuses them."""
    name, listed = settings.chat_model, _listed_models(settings)
    entry = listed.get(name) or listed.get(f"{name}:latest")
    # A server with one model, such as llama.cpp's, answers to any name.
    if entry is None and len(listed) > 1:
        some = ", ".join(sorted(listed)[:5])
        raise SetupError(f"{without_login(settings.chat_url)} has no model {name}. It has: {some}.")
    stated = (entry or {}).get("max_model_len") or (entry or {}).get("context_length")
    window = settings.context_window or min(int(stated or UNKNOWN_WINDOW), 32768)
    remote = not is_loopback(settings.chat_url)
    return ModelInfo(
        name,
        tools=True,
        thinking=False,
        window=window,
        remote=remote,
        parameters=_size_in(name),
        size=settings.model_size,
        temperature=_temperature(settings, ""),
    )


def _size_in(name: str) -> int | None:
    """Most names state it, as `qwen3-8b` does. `a3b` is only the active part of a larger model."""
    size = re.search(r"(?<![\w.])(\d+(?:\.\d+)?)b\b", name.lower().replace("_", "-"))
    return int(float(size[1]) * 1e9) if size else None


def _listed_models(settings: Settings) -> dict[str, dict[str, Any]]:
    url, key = settings.chat_url, settings.openai_api_key
    headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}
    try:
        timeout = httpx.Timeout(30, connect=CONNECT_SECONDS)
        response = httpx.get(
            f"{url}/models", headers=headers, timeout=timeout, trust_env=not is_loopback(url)
        )
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise no_server(url) from error
    if response.status_code in (401, 403):
        raise refusal(response.status_code, response.text)
    try:
        return {entry["id"]: entry for entry in response.json()["data"]}
    except (ValueError, LookupError, TypeError):
        return {}
