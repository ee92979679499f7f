"""The model under test, and the yardsticks that make times comparable between machines."""

import re
import subprocess
import sys
import time
from dataclasses import dataclass

from app.core.llm import model_profile
from app.core.models.ollama_api import OllamaApi
from app.core.models.profile import ModelProfile
from app.core.scope import current_scope
from app.core.settings import Settings
from app.setup import ensure_server
from app.setup.probe import ask

_SAMPLE_TOKENS = 300
_SAMPLE = "Write a long Python module for a library's catalogue, with many documented functions."


@dataclass(frozen=True)
class Model:
    settings: Settings
    profile: ModelProfile

    @classmethod
    def of(cls, settings: Settings) -> "Model":
        ensure_server(settings)
        return cls(settings, model_profile(settings))

    @property
    def file_name(self) -> str:
        return file_name_of(self.profile.name)

    @property
    def is_ollama(self) -> bool:
        return self.profile.backend == "Ollama"

    @property
    def key(self) -> str:
        """The peers want one even for a server that takes none."""
        key = self.settings.openai_api_key
        return key.get_secret_value() if key and not self.is_ollama else "none"

    def seconds_per_token(self) -> float:
        # This loads the model and caches the prompt, so that the next call only writes.
        ask(current_scope(), self.settings, _SAMPLE, max_tokens=2)
        usage = ask(current_scope(), self.settings, _SAMPLE, max_tokens=_SAMPLE_TOKENS)
        return usage.seconds / usage.output_tokens

    def require_window_by_default(self) -> None:
        """pi uses Ollama's /v1 address, which cannot be told a window and cuts longer prompts in silence."""
        api, window = OllamaApi(self.settings.base_url, self.settings.model_timeout), self.profile.window
        api.post("/api/generate", {"model": self.profile.name})
        names = {self.profile.name, f"{self.profile.name}:latest"}
        loaded = [entry for entry in api.get("/api/ps")["models"] if entry["name"] in names]
        if any(entry.get("context_length") != window for entry in loaded):
            raise SystemExit(
                f"For pi to have the same window, start Ollama with OLLAMA_CONTEXT_LENGTH={window}."
            )

    def warm_up(self) -> None:
        """Returns once the model is loaded, and has finished with the last task's requests."""
        ask(current_scope(), self.settings, "Hello", max_tokens=2)


def file_name_of(model: str) -> str:
    return re.sub(r"[^a-zA-Z0-9.]+", "-", model)


def langgraph_import_seconds() -> float:
    started = time.monotonic()
    subprocess.run([sys.executable, "-c", "import langgraph.graph"], check=True)
    return round(time.monotonic() - started, 3)
