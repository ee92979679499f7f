"""The embedding model: whether it is there, which one it is, and what it refuses."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ...core.errors import ModelError
from ...core.scope import check_cancelled
from ...core.settings import Settings

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings

    from ...core.models.embedding_model import EmbeddingModel


@dataclass
class Embedder:
    settings: Settings
    model: "EmbeddingModel"

    @classmethod
    def connect(cls, settings: Settings) -> "Embedder":
        from ...core.models.embedding_model import find_embedding_model

        return cls(settings, find_embedding_model(settings))

    @property
    def identity(self) -> str:
        return self.model.identity

    @cached_property
    def _client(self) -> "Embeddings":
        from ...core import llm

        return llm.embeddings(self.settings, self.model)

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
            raise ModelError(f"{self.model.name} did not return a vector for each text.")
        return list(vectors)
