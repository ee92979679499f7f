"""From a machine with perhaps nothing on it to a model that answers. Each step is safe to run again."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ..core.config import load_settings, save_settings
from ..core.errors import MiniCursorError, SetupError
from ..core.models.http import is_loopback
from ..core.models.ollama_api import OllamaApi
from ..core.models.ollama_facts import is_forwarded
from ..core.scope import Scope, notify
from ..core.settings import Settings, without_login
from . import machine, models, runtime, server
from .catalog import Model, Pair
from .choice import NO_OPENAI, adopt, variables_in_force, with_values
from .machine import Progress
from .running_servers import ServedModel

PRIVATE_URL = "http://127.0.0.1:11435"
"""Beside Ollama's own port, which stays free for an Ollama that the user installs later."""


@dataclass(frozen=True)
class Needs:
    """What must be downloaded before a pair of models can run."""

    ollama: bool
    models: list[Model]


@contextmanager
def setting_up() -> Iterator[None]:
    """One setup at a time. If it does not finish, a server that it started is stopped."""
    with machine.exclusive("setup", "Waiting for another setup to finish."):
        was_running = server.running(server.recorded()) is not None
        try:
            yield
        except BaseException:
            if not was_running:
                server.stop_server()
            raise


def find_ollama(root: Path, settings: Settings) -> str | None:
    """The address of an Ollama that answers, started if need be. None if there is none to start."""
    if OllamaApi(settings.base_url).version():
        return settings.base_url
    ours = server.recorded()
    if ours and not _address_is_the_users(root, settings) and OllamaApi(ours.url).version():
        return ours.url
    private = runtime.private_program()
    program = private or runtime.program_on_path()
    if program is None:
        return None
    url = _address_to_serve(root, settings, private=bool(private))
    server.start(server.Server(url=url, program=program, private=bool(private)))
    return url


def needs_of(root: Path, settings: Settings, url: str | None, pair: Pair) -> Needs:
    """Raises SetupError, before anything is downloaded, if this machine has no room for the pair."""
    if is_forwarded(pair.chat.name, {}):
        raise SetupError(f"{pair.chat.name} runs in Ollama's cloud. Setup offers only local models.")
    if url is None:
        _address_to_serve(root, settings, private=True)
    missing = [model for model in pair.models if not (url and OllamaApi(url).show(model.name))]
    if scratch := max(map(models.scratch_needed, missing), default=0):
        machine.require_disk(models.downloads_folder(), scratch)
    if missing and (url is None or is_loopback(url)):
        if pair.chat in missing:
            machine.require_memory(pair.chat)
        machine.require_disk(_models_folder(url), sum(model.size for model in missing))
    return Needs(ollama=url is None, models=missing)


def provide(scope: Scope, url: str | None, pair: Pair, progress: Progress) -> Settings:
    """Install what is missing, and make the pair the user's models."""
    settings = scope.settings
    missing = needs_of(scope.root, settings, url, pair).models
    if url is None:
        runtime.install_private(progress)
        url = find_ollama(scope.root, settings)
    if url is None:
        raise SetupError(f"The {runtime.CHANNEL} package holds no Ollama. Install it from ollama.com.")
    if pair.chat in missing:
        _add(url, pair.chat, progress, chat=True)
    values = _chat_values(url, pair.chat.name)
    if pair.embed and (pair.embed not in missing or _add_embedder(url, pair.embed, progress)):
        values |= {"embed_model": pair.embed.name, "embed_base_url": None}
    # Any other address is already in the settings, and one from a `.env` is for that folder alone.
    if (ours := server.recorded()) and ours.url == url:
        values["base_url"] = url
    shutil.rmtree(models.downloads_folder(), ignore_errors=True)
    if _is_private(url):
        models.clear_import_copies(runtime.private_models(), pair.models)
    chosen = with_values(settings, values)
    progress(f"Loading {chosen.model}", 0, 0)
    adopt(scope, chosen, values)
    return chosen


def use_openai(scope: Scope, url: str, model: str, key: str | None) -> Settings:
    settings = scope.settings
    values = _server_values(settings, url, model) | {"openai_api_key": key}
    # A variable's key will be sent in every task. One that was saved belongs to an earlier server.
    inherits = not key and "openai_api_key" in variables_in_force(scope.root)
    chosen = with_values(settings, values | {"openai_api_key": settings.openai_api_key if inherits else key})
    adopt(scope, chosen, values)
    return chosen


def use_served(scope: Scope, served: ServedModel) -> Settings:
    """A server that setup found has listed its models without a key, so it is tried with none."""
    values = _server_values(scope.settings, served.url, served.name) | {"openai_api_key": None}
    if served.embed_model:
        values |= {"embed_base_url": served.url, "embed_model": served.embed_model}
    chosen = with_values(scope.settings, values)
    adopt(scope, chosen, values)
    return chosen


def _server_values(settings: Settings, url: str, model: str) -> dict[str, Any]:
    # A window that was fitted to an Ollama model says nothing about this one.
    values: dict[str, Any] = {"openai_base_url": url, "openai_model": model, "context_window": None}
    if settings.embed_base_url and settings.embed_base_url == settings.openai_base_url != url:
        # The embeddings came with the server that is being replaced.
        values |= {"embed_base_url": None, "embed_model": Settings().embed_model}
    return values


def removable_folders() -> list[Path]:
    return [folder for folder in (runtime.private_folder(), models.downloads_folder()) if folder.exists()]


def remove(root: Path) -> None:
    """Stop our server and delete what setup put in our folders. The user's own Ollama keeps its models."""
    with machine.exclusive("setup", "Waiting for another setup to finish."):
        server.stop_server()
        if _is_private(load_settings(root).base_url):
            save_settings(dict.fromkeys(("base_url", "model", "embed_model", "context_window")))
        for folder in removable_folders():
            with machine.writing_to(folder):
                shutil.rmtree(folder)
        server.record_file().unlink(missing_ok=True)


def _address_is_the_users(root: Path, settings: Settings) -> bool:
    if "base_url" in variables_in_force(root):
        return True
    ours = server.recorded()
    return "base_url" in settings.model_fields_set and not (ours and ours.url == settings.base_url)


def _address_to_serve(root: Path, settings: Settings, *, private: bool) -> str:
    """An address that the user gave is kept. Otherwise any free port will do."""
    url = settings.base_url
    if not _address_is_the_users(root, settings):
        if private and "base_url" not in settings.model_fields_set:
            url = PRIVATE_URL
        return machine.free_address() if machine.port_problem(url) else url
    parts = urlsplit(url)
    if not is_loopback(url) or parts.scheme != "http" or parts.path or parts.username:
        raise SetupError(
            f"Nothing answers at {without_login(url)}, and setup cannot start a server there. "
            "Start Ollama there, or remove that address from OLLAMA_HOST or your settings."
        )
    if problem := machine.port_problem(url):
        raise SetupError(f"{problem}, so Ollama cannot start. Free it, or set OLLAMA_HOST to another port.")
    return url


def _is_private(url: str) -> bool:
    ours = server.recorded()
    return ours is not None and ours.private and ours.url == url


def _models_folder(url: str | None) -> Path:
    if url is None or _is_private(url):
        return runtime.private_models()
    # Ollama does not say where it keeps models; this is its rule for a server run by this user.
    return Path(os.environ.get("OLLAMA_MODELS") or Path.home() / ".ollama").absolute()


def _add(url: str, model: Model, progress: Progress, *, chat: bool) -> None:
    if model.source is None:
        models.pull(url, model, progress)
    else:
        (models.import_chat if chat else models.import_embedder)(url, model.name, model.source, progress)


def _add_embedder(url: str, model: Model, progress: Progress) -> bool:
    try:
        _add(url, model, progress, chat=False)
    except MiniCursorError as error:
        notify(f"Warning: search will match words only. {error}")
        return False
    return True


def _chat_values(url: str, name: str) -> dict[str, Any]:
    show = OllamaApi(url).show(name) or {}
    if is_forwarded(name, show):
        raise SetupError(f"{name} runs in Ollama's cloud. Setup offers only local models.")
    # A window in the settings was for an earlier model, and would outrank the one that fits this.
    return {**NO_OPENAI, "model": name, "context_window": None}
