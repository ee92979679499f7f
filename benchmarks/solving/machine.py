"""The model under test, and the yardsticks that make times comparable between machines."""

import subprocess
import sys
import time
from dataclasses import dataclass

from app.core.llm import model_info
from app.core.models.ollama_api import OllamaApi
from app.core.settings import Settings
from app.services.setup import ensure_server

CAP_TOKENS = 2000
_SAMPLE_TOKENS = 300
_SAMPLE = "Write a long Python module for a library's catalogue, with many documented functions."


@dataclass(frozen=True)
class Model:
    url: str
    name: str
    window: int
    embed_model: str

    @classmethod
    def of(cls, settings: Settings) -> "Model":
        if settings.uses_openai:
            raise SystemExit("This benchmark needs an Ollama model, since it takes timings from Ollama.")
        ensure_server(settings)
        return cls(settings.base_url, settings.model, model_info(settings).window, settings.embed_model)

    def write(self, prompt: str, tokens: int) -> dict:
        options = {"num_ctx": self.window, "num_predict": tokens, "temperature": 0}
        body = {"model": self.name, "prompt": prompt, "stream": False, "options": options, "keep_alive": "1h"}
        return OllamaApi(self.url, 900).post("/api/generate", body)

    def cap_seconds(self) -> float:
        """The time that this machine takes to write 2,000 tokens."""
        reply = self.write(_SAMPLE, _SAMPLE_TOKENS)
        return round(CAP_TOKENS * reply["eval_duration"] / 1e9 / reply["eval_count"], 1)

    def warm_up(self) -> None:
        """Loaded, idle, and with nothing of the last task in its prompt cache."""
        self.write("Hello", 1)


def langgraph_import_seconds() -> float:
    started = time.monotonic()
    subprocess.run([sys.executable, "-c", "import langgraph.graph"], check=True)
    return round(time.monotonic() - started, 3)
