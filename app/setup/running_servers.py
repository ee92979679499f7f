"""The llama.cpp, LM Studio and mlx-lm servers that are running on this machine."""

from dataclasses import dataclass

from ..core.errors import MiniCursorError, ServerLoading
from ..core.models.compatible_api import CompatibleApi
from ..core.models.compatible_facts import is_llama_cpp, lm_studio_models
from ..core.models.http import is_loopback
from ..core.models.mlx_facts import is_mlx_lm
from ..core.scope import notify
from ..core.settings import Settings, without_login

_PATIENCE_SECONDS = 2


@dataclass(frozen=True)
class ServedModel:
    server: str
    url: str
    name: str
    embed_model: str | None = None
    """An embedding model that the same server has."""


def served_models(settings: Settings) -> list[ServedModel]:
    found: list[ServedModel] = []
    for url in filter(is_loopback, settings.local_servers):
        try:
            found += _models_at(CompatibleApi(url, timeout=_PATIENCE_SECONDS))
        except ServerLoading:
            notify(
                f"The server at {without_login(url)} is still loading its model. To use it, run setup later."
            )
        except MiniCursorError:
            continue  # Nothing listens there, or something that is not ours to offer.
    return found


def _models_at(api: CompatibleApi) -> list[ServedModel]:
    listed = api.models()
    if names := [name for name, entry in listed.items() if is_llama_cpp(entry)]:
        return [ServedModel("llama.cpp", api.url, name) for name in names]
    if is_mlx_lm(api, listed):
        return [ServedModel("mlx-lm", api.url, name) for name in listed]
    models = sorted(lm_studio_models(api), key=lambda model: not model.get("loaded_instances"))
    embedder = next((model["key"] for model in models if model.get("type") == "embedding"), None)
    chat = [model["key"] for model in models if model.get("type") == "llm"]
    return [ServedModel("LM Studio", api.url, name, embedder) for name in chat]
