"""LangChain's OpenAI client, fitted to the local servers that speak its protocol."""

import json
from collections.abc import Iterator
from typing import Any

import openai
from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI

from .failures import error_in_stream, lost_server, refusal
from .profile import ModelProfile
from .request import Request

KEEP_THINKING = {"preserve_thinking": True, "clear_thinking": False}
"""With these, the templates of Qwen3.6 and GLM-4.7 keep the thinking of earlier tasks, and so the cache."""


class CompatibleChat(ChatOpenAI):
    """The stock client drops thinking and signatures, and always renames `max_tokens`."""

    def call_options(self, request: Request, profile: ModelProfile) -> dict[str, Any]:
        body = self._parameters(request, profile)
        return {
            "extra_body": {name: value for name, value in body.items() if name not in profile.refuses},
            "stream_usage": "stream_options" not in profile.refuses,
        } | ({"tools": list(request.tools)} if request.tools else {})

    def _parameters(self, request: Request, profile: ModelProfile) -> dict[str, Any]:
        body: dict[str, Any] = {profile.token_limit: request.max_tokens, **request.sampling}
        if request.stop:
            body["stop"] = list(request.stop)
        if profile.backend == "OpenAI-compatible":
            # These are not in OpenAI's protocol, so a server that we do not know may refuse them.
            for name in ("top_k", "min_p"):
                if profile.sources.get(name) != "setting":
                    body.pop(name, None)
        if profile.thinking_switch == "on/off" and profile.backend == "LM Studio":
            # LM Studio passes nothing on to the chat template, and takes any other effort for "on".
            body["reasoning_effort"] = "medium" if request.think else "none"
        elif profile.thinking_switch == "on/off":
            body["chat_template_kwargs"] = {"enable_thinking": request.think, **KEEP_THINKING}
        if profile.thinking_switch == "effort":
            body["reasoning_effort"] = request.effort
        if request.schema and profile.json_form == "object":
            body["response_format"] = {"type": "json_object"}
        elif request.schema:
            schema = {"name": "reply", "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if request.schema and request.tools:
            body["tool_choice"] = "none"
        return body

    def _get_request_payload(self, input_: LanguageModelInput, **kwargs: Any) -> dict[str, Any]:
        payload = super()._get_request_payload(input_, **kwargs)
        for message, sent in zip(self._convert_input(input_).to_messages(), payload["messages"], strict=True):
            more = message.additional_kwargs
            if "reasoning_content" in more:
                sent["reasoning_content"] = more["reasoning_content"]
            for call, extra in zip(sent.get("tool_calls", ()), more.get("extra_content", ()), strict=False):
                call |= {"extra_content": extra} if extra else {}
        return payload

    def _stream(self, *args: Any, **kwargs: Any) -> Iterator[ChatGenerationChunk]:
        try:
            chunks = super()._stream(*args, **kwargs)
            # For a stream with no chunk, LangChain would raise a ValueError that names no cause.
            yield next(chunks, ChatGenerationChunk(message=AIMessageChunk(content="")))
            yield from chunks
        except openai.APIStatusError as error:
            raise refusal(error.status_code, error.response.text, error.response.headers) from error
        except Exception as error:  # the SDK lets its transport's errors through once the stream has begun
            if isinstance(error, openai.APIError) and error.body:
                raise error_in_stream(json.dumps({"error": error.body})) from error
            raise lost_server(str(self.openai_api_base), error) from error

    def _convert_chunk_to_generation_chunk(
        self, chunk: dict[str, Any], default_chunk_class: type, base_generation_info: dict[str, Any] | None
    ) -> ChatGenerationChunk | None:
        delta = (chunk.get("choices") or [{}])[0].get("delta") or {}
        pieces = [_call_piece(call) for call in delta.get("tool_calls") or ()]
        converted = super()._convert_chunk_to_generation_chunk(
            chunk, default_chunk_class, base_generation_info
        )
        if converted:
            more = converted.message.additional_kwargs
            if thinking := delta.get("reasoning_content") or delta.get("reasoning"):
                more["reasoning_content"] = thinking
            # In a list, since LangChain adds up a stream's chunks, and fails on floats in a dict.
            figures = {name: chunk.get(name) for name in ("timings", "prompt_progress")}
            more["server"] = [figures | {"calls": pieces}]
        return converted


def _call_piece(call: dict[str, Any]) -> dict[str, Any]:
    """Also mends `call` for the stock client: one build of llama.cpp sends the arguments as an object."""
    function = call["function"] = call.get("function") or {}
    if not isinstance(function.get("arguments"), str | None):
        function["arguments"] = json.dumps(function["arguments"])
    kept = {name: call.get(name) for name in ("index", "id", "extra_content")}
    return kept | {"name": function.get("name"), "args": function.get("arguments")}
