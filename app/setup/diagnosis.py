"""What `doctor` looks at. Each finding that is not fine says what to do next."""

import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..core import llm
from ..core.config import repository_settings
from ..core.errors import MiniCursorError
from ..core.models.compatible_facts import compatible_facts
from ..core.models.embedding_model import find_embedding_model
from ..core.models.failures import no_server
from ..core.models.http import is_loopback
from ..core.models.ollama_api import OllamaApi
from ..core.models.profile import MIN_TOOL_WINDOW, ModelProfile
from ..core.paths import config_file, state_dir
from ..core.scope import Scope
from ..core.settings import Settings, without_login
from ..project.checks import detect_checks
from ..project.language_servers import LANGUAGES, installed
from ..project.shell import sandbox_in_use, sandbox_problem
from ..services.codebase_indexer import index_status
from .machine import nearest_folder
from .probe import measure_speed
from .profile_lines import profile_heading, profile_lines
from .server import ensure_server

Level = Literal["ok", "warning", "problem"]
"""Only a problem keeps a task from running."""
Result = tuple[Level, str]
SLOW_WRITING = 3
"""Tokens a second, below which an ordinary task takes more than ten minutes."""


@dataclass(frozen=True)
class Finding:
    topic: str
    level: Level
    text: str
    details: tuple[str, ...] = ()


def diagnose(scope: Scope) -> Iterator[Finding]:
    """Findings about the scope's workspace, each as soon as it is known."""
    root = scope.root
    yield (found := _find("Settings", "problem", lambda: _settings(scope)))
    if found.level == "problem":
        return
    settings = scope.settings
    yield _find("Storage", "problem", _storage)
    yield from _models(scope)
    yield _find("Index", "warning", lambda: _index(root))
    yield _find("Tests", "warning", lambda: _tests(root, settings))
    yield _find("Languages", "warning", lambda: _language_servers(root, settings))
    yield _find("Sandbox", "warning", lambda: _sandbox(settings))


def _find(topic: str, on_error: Level, look: Callable[[], Result], advice: str = "") -> Finding:
    try:
        return Finding(topic, *look())
    except MiniCursorError as error:
        return Finding(topic, on_error, f"{error} {advice}".strip())


def _models(scope: Scope) -> Iterator[Finding]:
    settings = scope.settings
    yield (server := _find("Server", "problem", lambda: _server(settings)))
    if server.level == "problem":
        return
    # Before the chat model, which a second model could push out of memory.
    yield check_embeddings(settings)
    try:
        model = llm.model_profile(settings)
    except MiniCursorError as error:
        yield Finding("Model", "problem", str(error))
        return
    yield Finding("Model", *_model(model))
    yield Finding("Window", *_window(model))
    heading = " ".join([*model.warnings, profile_heading(model)])
    yield Finding("Profile", "warning" if model.warnings else "ok", heading, profile_lines(model))
    advice = "If it is short of memory, close other programs or choose a smaller model."
    yield (speed := _find("Speed", "problem", lambda: _speed(scope), advice))
    if speed.level != "problem" and not settings.uses_openai:
        yield _find("GPU", "warning", lambda: _processor(settings))


def check_embeddings(settings: Settings) -> Finding:
    advice = "Until then search matches words only."
    return _find("Embeddings", "warning", lambda: _embeddings(settings), advice)


def _settings(scope: Scope) -> Result:
    scope.settings  # noqa: B018 - reading them validates them
    repository = repository_settings(scope.root)
    if repository.guarded and not repository.trusted:
        keys = ", ".join(sorted(repository.guarded))
        return "warning", f"{keys} in .env: not trusted, so ignored. To use, set in your own environment."
    return "ok", str(config_file())


def _storage() -> Result:
    folder = nearest_folder(state_dir())
    if folder.is_dir() and os.access(folder, os.W_OK):
        return "ok", str(state_dir())
    return "problem", f"Cannot write to {state_dir()}. Set MINI_CURSOR_HOME to a folder that you own."


def _server(settings: Settings) -> Result:
    ensure_server(settings)
    if settings.uses_openai:
        text = f"{compatible_facts(settings).backend}, at {without_login(settings.chat_url)}."
    elif version := OllamaApi(settings.base_url).version():
        text = f"Ollama {version} at {without_login(settings.base_url)}."
    else:
        raise no_server(settings.base_url)
    return "ok", text if is_loopback(settings.chat_url) else f"{text} It is not on this machine."


def _embeddings(settings: Settings) -> Result:
    model = find_embedding_model(settings)
    return "ok", f"{model.name}, {len(llm.embeddings(settings, model).embed_query('doctor'))} dimensions."


def _model(model: ModelProfile) -> Result:
    facts = [
        model.name,
        f"{model.parameters / 1e9:.1f}B parameters" if model.parameters else "",
        "calls tools" if model.tools else "cannot call tools, so it edits by focused rewrite",
        "thinks" if model.thinks else "",
        "your code leaves this machine" if model.remote else "",
    ]
    text = f"{', '.join(filter(None, facts))}."
    if model.size == "small":
        return "warning", f"{text} Real work wants 8B or more: run `mini-cursor setup`."
    return "ok", text


def _window(model: ModelProfile) -> Result:
    text = f"{model.window:,} tokens."
    if "window" not in model.sources:
        return "warning", f"{text} That is a guess, as the server does not say. Set context_window."
    if model.window < MIN_TOOL_WINDOW:
        return "warning", f"{text} Little code fits. {model.how_to_widen}"
    return "ok", text


def _speed(scope: Scope) -> Result:
    speed = measure_speed(scope)
    text = f"Reads about {speed.reading:,.0f} tokens a second and writes {speed.writing:,.1f}."
    if speed.writing < SLOW_WRITING:
        return "warning", f"{text} Tasks will be slow. Close other programs, or choose a smaller model."
    return "ok", text


def _processor(settings: Settings) -> Result:
    names = {settings.model.lower(), f"{settings.model}:latest".lower()}
    loaded = OllamaApi(settings.base_url).get("/api/ps").get("models") or []
    entry = next((entry for entry in loaded if entry["name"].lower() in names and entry.get("size")), None)
    if entry is None:
        return "ok", "The server does not say."
    share = entry.get("size_vram", 0) / entry["size"]
    if share == 0:
        return (
            "warning",
            "Not used. If this machine has a GPU, install its driver and Ollama from ollama.com.",
        )
    if share < 1:
        return "warning", f"Holds only {int(share * 100)}% of the model. Lower context_window to fit more."
    return "ok", "Holds the whole model."


def _index(root: Path) -> Result:
    status = index_status(root)
    if status is None:
        return "ok", "None yet. The first task builds it in chroma_db/, or run `mini-cursor index`."
    text = (
        f"{status.folder}: {status.files:,} files, {status.embedded:,} of {status.chunks:,} chunks embedded."
    )
    return (
        ("ok", text) if status.embedded >= status.chunks else ("warning", f"{text} Run `mini-cursor index`.")
    )


def _tests(root: Path, settings: Settings) -> Result:
    checks = detect_checks(root, settings)
    if any(check.kind == "test" for check in checks):
        return "ok", "; ".join(check.label() for check in checks)
    return "warning", "No test command found, so changes go unchecked. Give one with --test-command."


def _language_servers(root: Path, settings: Settings) -> Result:
    if not settings.diagnostics:
        return "ok", "No language server checks edits, as the diagnostics setting is off."
    if names := [server.name for language in LANGUAGES if (server := installed(language, root, root))]:
        return "ok", f"Edits are checked by {', '.join(names)}."
    return "ok", "No language server found. One such as pyright or gopls would check each edit."


def _sandbox(settings: Settings) -> Result:
    if sandbox := sandbox_in_use(settings):
        return "ok", f"Commands run in {sandbox.name}."
    if settings.sandbox == "off":
        advice = "Set it to auto."
    elif sys.platform == "linux":
        advice = (
            "Install bubblewrap, and allow user namespaces. On Ubuntu 24.04 or later, "
            "install apparmor-profiles and load its profile bwrap-userns-restrict."
        )
    else:
        advice = "Read each command before you approve it."
    if settings.sandbox != "off":
        advice += " --yes covers only read-only and allowed commands, unless you set sandbox to off."
    return "warning", f"Commands run with your full rights, as {sandbox_problem(settings)}. {advice}"
