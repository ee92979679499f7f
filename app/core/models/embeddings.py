"""The embedding client, for either kind of server."""

from collections.abc import Callable
from dataclasses import dataclass

from langchain_core.embeddings import Embeddings

from ..exits import filtered


@dataclass
class PrefixedEmbeddings(Embeddings):
    """Adds the task prefixes that a model was trained with, which no server does."""

    model: str
    send: Callable[[str, list[str]], list[list[float]]]
    """From the model's name and texts to their vectors."""

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return self._embed("search_document: ", texts)

    def embed_query(self, text: str) -> list[float]:
        return self._embed("search_query: ", [text])[0]

    def _embed(self, nomic_prefix: str, texts: list[str]) -> list[list[float]]:
        prefix = nomic_prefix if "nomic-embed" in self.model.lower() else ""
        return self.send(self.model, [prefix + filtered(text) for text in texts])
