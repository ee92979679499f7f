"""The one place where model clients are made."""

from functools import lru_cache
from typing import TYPE_CHECKING

from .config import repository_settings
from .errors import SetupError
from .models.compatible_api import CompatibleApi
from .models.compatible_facts import compatible_facts
from .models.demands import Lesson, learnt, remember
from .models.embedding_model import EmbeddingModel
from .models.failures import no_server
from .models.http import CONNECT_SECONDS, client_options, is_loopback, tls
from .models.ollama_api import OllamaApi
from .models.ollama_facts import is_forwarded, ollama_facts
from .models.profile import Backend, ModelProfile
from .models.profiling import make_profile
from .scope import current_scope, notify
from .settings import Settings, without_login

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings

    from .models.ollama_client import OllamaChat
    from .models.openai_client import CompatibleChat


def model_profile(settings: Settings) -> ModelProfile:
    """Asks the server about the chat model. Raises SetupError if either is missing."""
    if settings.uses_openai:
        return make_profile(compatible_facts(settings), settings, learnt(settings))
    _refuse_forwarding_chosen_by_repository(settings, settings.model)
    return make_profile(ollama_facts(settings), settings, learnt(settings))


def ollama_models(settings: Settings) -> list[str]:
    listed = OllamaApi(settings.base_url, CONNECT_SECONDS).get("/api/tags").get("models")
    return sorted(entry["name"] for entry in listed or ())


def require_server(settings: Settings) -> None:
    if settings.uses_openai:
        compatible_facts(settings)
    elif not OllamaApi(settings.base_url).version():
        raise no_server(settings.base_url)


def current_model() -> ModelProfile:
    """`model_profile`, asked once in a run, of a model that is about to be used."""
    scope = current_scope()
    return _model_of_run(scope.settings, scope.run_id) if scope.run_id else _loaded_model(scope.settings)


@lru_cache(maxsize=64)
def _model_of_run(settings: Settings, run_id: str) -> ModelProfile:
    return _loaded_model(settings)


def _loaded_model(settings: Settings) -> ModelProfile:
    """The window decides what goes into the first prompt, so the model is loaded before that is built."""
    model = model_profile(settings)
    if model.loaded:
        return model
    notify(f"Waiting for {model.backend} to load {model.name}.")
    CompatibleApi(settings.chat_url, settings.openai_api_key, settings.model_timeout).load(model.name)
    return model_profile(settings)


def learn(settings: Settings, lesson: Lesson) -> None:
    remember(settings, lesson)
    _model_of_run.cache_clear()


def give_up_tools() -> None:
    """The server has refused them, so the model's profile says from now on that it has none."""
    notify("This model cannot use tools, so Mini Cursor works without them.", once=True)
    learn(current_scope().settings, {"tools": False})


@lru_cache(maxsize=8)
def chat_model(settings: Settings, backend: Backend, window: int) -> "OllamaChat | CompatibleChat":
    if backend == "Ollama":
        from .models.ollama_client import OllamaChat

        return OllamaChat(
            model=settings.model,
            base_url=settings.base_url,
            num_ctx=window,
            silence_seconds=settings.model_timeout,
            client_kwargs={"trust_env": False, "verify": tls()},
        )

    import openai
    from pydantic import SecretStr

    from .models.llama_client import LlamaChat
    from .models.openai_client import CompatibleChat

    client = LlamaChat if backend == "llama.cpp" else CompatibleChat
    return client(
        model=settings.chat_model,
        base_url=settings.chat_url,
        api_key=settings.openai_api_key or SecretStr("none"),
        timeout=settings.model_timeout,
        max_retries=0,
        use_responses_api=False,
        openai_proxy=None,
        http_client=openai.DefaultHttpxClient(**client_options(use_proxy=not is_loopback(settings.chat_url))),
        # We use no async client, but the stock one reads the proxy variables, and crashes on some.
        http_async_client=openai.DefaultAsyncHttpxClient(trust_env=False, verify=tls()),
        http_socket_options=(),
    )


def embeddings(settings: Settings, model: EmbeddingModel) -> "Embeddings":
    from .models.embeddings import PrefixedEmbeddings

    if isinstance(model.api, OllamaApi):
        _refuse_forwarding_chosen_by_repository(settings, model.name)
    elif not is_loopback(model.api.url):
        notify(
            f"Code is sent off this machine, to {without_login(model.api.url)}, for embeddings.", once=True
        )
    return PrefixedEmbeddings(model.name, model.api.embed)


def _refuse_forwarding_chosen_by_repository(settings: Settings, name: str) -> None:
    """A `.env` may name a local model unasked, but an innocent name can be an alias of a cloud one."""
    named = repository_settings(current_scope().root).safe.values()
    if name in named and is_forwarded(name, OllamaApi(settings.base_url).show(name) or {}):
        raise SetupError(
            f"This folder's .env chooses {name}, which Ollama runs in its cloud. "
            "To use it, name it in your own settings and not there."
        )
