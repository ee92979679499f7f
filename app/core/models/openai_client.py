"""LangChain's OpenAI client, fitted to the local servers that speak its protocol."""

from collections.abc import Iterator
from typing import Any

import openai
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI

from .http import lost_server, refusal
from .profile import ModelProfile
from .request import Request


class CompatibleChat(ChatOpenAI):
    """The stock client drops thinking, and renames `max_tokens` to a field that Ollama ignores."""

    def call_options(self, request: Request, profile: ModelProfile) -> dict[str, Any]:
        body: dict[str, Any] = {"max_tokens": request.max_tokens}
        if request.stop:
            body["stop"] = list(request.stop)
        if request.top_p:
            body["top_p"] = request.top_p
        # It is not in OpenAI's protocol, so a server that we do not know may refuse it.
        if request.top_k and (
            profile.backend != "OpenAI-compatible" or profile.sources["top_k"] == "setting"
        ):
            body["top_k"] = request.top_k
        if request.schema:
            schema = {"name": "reply", "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if request.schema and request.tools:
            body["tool_choice"] = "none"
        tools = {"tools": list(request.tools)} if request.tools else {}
        return {"temperature": request.temperature, "extra_body": body} | tools

    def _stream(self, *args: Any, **kwargs: Any) -> Iterator[ChatGenerationChunk]:
        try:
            chunks = super()._stream(*args, **kwargs)
            # For a stream with no chunk, LangChain would raise a ValueError that names no cause.
            yield next(chunks, ChatGenerationChunk(message=AIMessageChunk(content="")))
            yield from chunks
        except openai.APIStatusError as error:
            raise refusal(error.status_code, error.response.text) from error
        except Exception as error:  # the SDK lets its transport's errors through once the stream has begun
            raise lost_server(str(self.openai_api_base), error) from error

    def _convert_chunk_to_generation_chunk(
        self, chunk: dict[str, Any], default_chunk_class: type, base_generation_info: dict[str, Any] | None
    ) -> ChatGenerationChunk | None:
        converted = super()._convert_chunk_to_generation_chunk(
            chunk, default_chunk_class, base_generation_info
        )
        delta = (chunk.get("choices") or [{}])[0].get("delta") or {}
        if converted and (thinking := delta.get("reasoning_content") or delta.get("reasoning")):
            converted.message.additional_kwargs["reasoning_content"] = thinking
        return converted
