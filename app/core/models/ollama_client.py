"""LangChain's Ollama chat client, changed so that nothing is cut or altered without our knowing."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from langchain_core.messages import BaseMessage, ToolMessage

from .http import without_client_variables
from .ollama_api import OllamaApi
from .profile import ModelProfile
from .request import Request

with without_client_variables():
    from langchain_ollama import ChatOllama

KEEP_ALIVE = "45m"
"""Longer than a slow test suite, so that the model is still loaded for the review."""
HELD_CALL_PATIENCE = 4
"""Times the usual silence: a call that holds a whole file takes far longer to write than a prompt to read."""


class OllamaChat(ChatOllama):
    """The stock client cannot send `truncate`, damages tool schemas, and parses string arguments."""

    silence_seconds: float

    def call_options(self, request: Request, profile: ModelProfile) -> dict[str, Any]:
        options: dict[str, Any] = {"num_ctx": self.num_ctx, "num_predict": request.max_tokens}
        # Ollama's default penalty spoils code, which repeats.
        options |= request.sampling | {"repeat_penalty": 1.0}
        think = request.effort if profile.thinking_switch == "effort" else request.think
        return {
            "options": options | ({"stop": list(request.stop)} if request.stop else {}),
            "reasoning": True,  # Otherwise the stock client drops the thinking of a model that always thinks.
            "think": None if "think" in profile.refuses else think,
            "format": None if "format" in profile.refuses else request.schema,
            "tools": list(request.tools) or None,
        }

    def _create_chat_stream(
        self, messages: list[BaseMessage], stop: list[str] | None = None, **kwargs: Any
    ) -> Iterator[Mapping[str, Any] | str]:
        params = self._chat_params(messages, stop, **kwargs)
        for message, sent in zip(messages, params["messages"], strict=True):
            if isinstance(message, ToolMessage):
                sent["tool_name"] = message.name
            if thinking := message.additional_kwargs.get("reasoning_content"):
                sent["thinking"] = thinking
        body = {name: value for name, value in params.items() if value is not None}
        body |= {"truncate": False, "shift": False, "keep_alive": KEEP_ALIVE}
        record = None
        seconds = self.silence_seconds * (HELD_CALL_PATIENCE if "tools" in body else 1)
        for record in OllamaApi(str(self.base_url), seconds).stream("/api/chat", body):
            for call in record.get("message", {}).get("tool_calls") or ():
                # Handed over as one JSON text, the arguments are decoded once and no further.
                call["function"]["arguments"] = json.dumps(call["function"].get("arguments") or {})
            yield record
        if record is None:  # LangChain would raise a ValueError that names no cause.
            yield {"message": {"role": "assistant", "content": ""}, "done": False}
