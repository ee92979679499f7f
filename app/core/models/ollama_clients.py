"""LangChain's Ollama clients, changed so that nothing is cut or altered without our knowing."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from langchain_core.messages import BaseMessage, ToolMessage
from langchain_ollama import ChatOllama, OllamaEmbeddings

from .ollama_api import OllamaApi
from .request import Request

KEEP_ALIVE = "45m"
"""Longer than a slow test suite, so that the model is still loaded for the review."""


class OllamaChat(ChatOllama):
    """The stock client cannot send `truncate`, damages tool schemas, and parses string arguments."""

    silence_seconds: float

    def call_options(self, request: Request) -> dict[str, Any]:
        options = {"num_ctx": self.num_ctx, "num_predict": request.max_tokens}
        # Ollama's default penalty spoils code, which repeats. top_k and top_p stay the model's own.
        sampling = {"temperature": request.temperature, "repeat_penalty": 1.0}
        return {
            "options": options | sampling | ({"stop": list(request.stop)} if request.stop else {}),
            "reasoning": True,  # Otherwise the stock client drops the thinking of a model that always thinks.
            "think": request.think,
            "format": request.schema,
            "tools": list(request.tools) or None,
        }

    def _create_chat_stream(
        self, messages: list[BaseMessage], stop: list[str] | None = None, **kwargs: Any
    ) -> Iterator[Mapping[str, Any] | str]:
        params = self._chat_params(messages, stop, **kwargs)
        for message, sent in zip(messages, params["messages"], strict=True):
            if isinstance(message, ToolMessage):
                sent["tool_name"] = message.name
        body = {name: value for name, value in params.items() if value is not None}
        body |= {"truncate": False, "shift": False, "keep_alive": KEEP_ALIVE}
        record = None
        for record in OllamaApi(str(self.base_url), self.silence_seconds).stream("/api/chat", body):
            for call in record.get("message", {}).get("tool_calls") or ():
                # Handed over as one JSON text, the arguments are decoded once and no further.
                call["function"]["arguments"] = json.dumps(call["function"].get("arguments") or {})
            yield record
        if record is None:  # LangChain would raise a ValueError that names no cause.
            yield {"message": {"role": "assistant", "content": ""}, "done": False}


class OllamaEmbedder(OllamaEmbeddings):
    """Adds the task prefixes that a model was trained with, and raises our errors."""

    silence_seconds: float

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return self._embed("search_document: ", texts)

    def embed_query(self, text: str) -> list[float]:
        return self._embed("search_query: ", [text])[0]

    def _embed(self, nomic_prefix: str, texts: list[str]) -> list[list[float]]:
        prefix = nomic_prefix if "nomic-embed" in self.model else ""
        body = {"model": self.model, "input": [prefix + text for text in texts]}
        reply = OllamaApi(str(self.base_url), self.silence_seconds).post("/api/embed", body)
        return list(reply["embeddings"])
