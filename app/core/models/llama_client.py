"""What llama.cpp's server does beyond OpenAI's protocol: prefill, control of thinking, and timings."""

from collections.abc import Iterator
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGenerationChunk

from .openai_client import KEEP_THINKING, CompatibleChat
from .profile import ModelProfile
from .request import Request
from .thinking import CLOSING


class LlamaChat(CompatibleChat):
    def _parameters(self, request: Request, profile: ModelProfile) -> dict[str, Any]:
        body = super()._parameters(request, profile)
        switch: dict[str, Any] = {"enable_thinking": request.think, **KEEP_THINKING}
        if effort := body.pop("reasoning_effort", None):
            switch = {"reasoning_effort": effort}
        body |= {"chat_template_kwargs": switch, "timings_per_token": True, "return_progress": True}
        if request.prefill:
            # Asked for by name, it works on a server that was started with --no-prefill-assistant too.
            body |= {"continue_final_message": True, "add_generation_prompt": False}
        if request.skips_thinking:
            body["reasoning_budget_tokens"] = 0
        elif request.thinking_tokens:
            body |= {"reasoning_budget_tokens": request.thinking_tokens, "reasoning_budget_message": CLOSING}
        return body

    def _stream(
        self, messages: list[BaseMessage], *args: Any, **kwargs: Any
    ) -> Iterator[ChatGenerationChunk]:
        prefill = messages[-1].text if isinstance(messages[-1], AIMessage) else ""
        return _without_echo(super()._stream(messages, *args, **kwargs), prefill)


def _without_echo(chunks: Iterator[ChatGenerationChunk], prefill: str) -> Iterator[ChatGenerationChunk]:
    """Some builds begin the reply with the prefill again. Text is held back while it may be that."""
    held = ""
    for chunk in chunks:
        if prefill:
            held += chunk.message.text
            has_ended = bool((chunk.generation_info or {}).get("finish_reason"))
            if len(held) < len(prefill) and prefill.startswith(held) and not has_ended:
                chunk.message.content = ""
            else:
                chunk.message.content, prefill = held.removeprefix(prefill), ""
        yield chunk
