"""Finds the embedding model: at the address that was given for it, in Ollama, or in llama.cpp."""

import re
from dataclasses import dataclass, replace

from ..errors import MiniCursorError, SetupError
from ..settings import Settings
from .compatible_api import CompatibleApi, Json
from .compatible_facts import is_llama_cpp
from .http import is_loopback
from .ollama_api import OllamaApi
from .ollama_facts import is_forwarded

_LOOKUP_SECONDS = 10


@dataclass(frozen=True)
class EmbeddingModel:
    name: str
    identity: str
    """Changes with the weights, as far as the server shows. Vectors of two identities cannot be compared."""
    api: OllamaApi | CompatibleApi
    is_local: bool
    """What is embedded stays on this machine."""


def find_embedding_model(settings: Settings) -> EmbeddingModel:
    """Raises SetupError, with the next step, if there is none."""
    if settings.embed_base_url:
        return _served_at(settings.embed_base_url, _listed(settings.embed_base_url, settings), settings)
    try:
        return _in_ollama(settings)
    except SetupError:
        listed = _listed(settings.chat_url, settings) if settings.uses_openai else []
        if not any(map(is_llama_cpp, listed)):
            raise
    model = _served_at(settings.chat_url, listed, settings)
    try:
        replace(_api(settings.chat_url, settings), timeout=_LOOKUP_SECONDS).embed(model.name, ["ready"])
    except MiniCursorError:
        raise SetupError(
            "No server gives embeddings. Start a llama-server with an embedding model and --embeddings, "
            "and set embed_base_url to its address."
        ) from None
    return model


def _in_ollama(settings: Settings) -> EmbeddingModel:
    name = settings.embed_model.removesuffix(":latest")
    lookup = OllamaApi(settings.base_url, min(settings.model_timeout, _LOOKUP_SECONDS))
    shown = lookup.show(settings.embed_model)
    if shown is None:
        raise SetupError(f"The embedding model {name} is not installed. Run `mini-cursor setup`.")
    weights = re.findall(r"sha256[-:](\w{12})", str(shown.get("modelfile")))
    api = OllamaApi(settings.base_url, settings.model_timeout)
    is_local = is_loopback(settings.base_url) and not is_forwarded(name, shown)
    return EmbeddingModel(settings.embed_model, " ".join([name, *weights]), api, is_local)


def _served_at(url: str, listed: list[Json], settings: Settings) -> EmbeddingModel:
    name = settings.embed_model
    # llama.cpp with one model answers to any name, so only its own tells two models apart.
    if len(listed) == 1 and is_llama_cpp(listed[0]):
        name = listed[0]["id"]
    sizes = [str((entry.get("meta") or {}).get("size", "")) for entry in listed if entry["id"] == name]
    return EmbeddingModel(name, " ".join([name, *sizes]).strip(), _api(url, settings), is_loopback(url))


def _listed(url: str, settings: Settings) -> list[Json]:
    return list(replace(_api(url, settings), timeout=_LOOKUP_SECONDS).models().values())


def _api(url: str, settings: Settings) -> CompatibleApi:
    """The key belongs to the chat server, and is sent to no other."""
    key = settings.openai_api_key if url == settings.openai_base_url else None
    return CompatibleApi(url, key, settings.model_timeout)
