"""The embedding model: whether it is there, which one it is, and what it refuses."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ...core.errors import ModelError, SetupError
from ...core.scope import check_cancelled
from ...core.settings import Settings

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings


@dataclass
class Embedder:
    settings: Settings
    identity: str
    """The model's name and the hash of its weights. Vectors from two identities cannot be compared."""

    @classmethod
    def connect(cls, settings: Settings) -> "Embedder":
        from ...core.models.ollama_api import OllamaApi

        name = settings.embed_model.removesuffix(":latest")
        shown = OllamaApi(settings.base_url, min(settings.model_timeout, 10)).show(settings.embed_model)
        if shown is None:
            raise SetupError(f"The embedding model {name} is not installed. Run `mini-cursor setup`.")
        weights = re.findall(r"sha256[-:](\w{12})", str(shown.get("modelfile")))
        return cls(settings, " ".join([name, *weights]))

    @cached_property
    def _client(self) -> "Embeddings":
        from ...core import llm

        return llm.embeddings(self.settings)

    def query(self, text: str) -> list[float]:
        return self._client.embed_query(text)

    def documents(self, texts: list[str]) -> list[list[float] | ModelError]:
        """A vector for each text, or its refusal. Raises if the server fails whatever it is sent."""
        check_cancelled()
        try:
            vectors = self._client.embed_documents(texts)
        except ModelError as error:
            if error.__cause__:  # The connection failed; nothing was refused.
                raise
            self.query("ready")
            if len(texts) == 1:
                return [error]
            middle = len(texts) // 2
            return self.documents(texts[:middle]) + self.documents(texts[middle:])
        if len(vectors) != len(texts) or not all(vectors):
            raise ModelError(f"{self.settings.embed_model} did not return a vector for each text.")
        return list(vectors)
