"""One model call: budgeted, streamed, counted, and checked for having really ended."""

import contextvars
import json
import threading
import time
import uuid
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar, cast

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, SystemMessage, ToolCall
from pydantic import BaseModel, ValidationError

from ..schemas.events import Message, Thinking
from .errors import PromptTooLong, ServerLost, ToolsUnsupported
from .llm import chat_model, current_model
from .models.meter import Meter
from .models.profile import ModelProfile
from .models.reply_stream import ReplyStream
from .models.request import Request as Request
from .models.text_calls import NamedArguments, recover_calls
from .scope import check_cancelled, current_scope, emit, notify
from .tokens import estimate_tokens

Shape = TypeVar("Shape", bound=BaseModel)
MIN_REPLY_TOKENS = 64
THINKING_TOKENS = 3000
SILENCE_NOTICE_SECONDS = 30


@dataclass(frozen=True)
class Completion:
    text: str
    """The reply without its thinking. It begins with the prefill, if one was used."""
    calls: list[ToolCall]
    cut_off: bool
    """It hit the token cap or was stopped for repeating itself. It has no calls, and its code is unsafe."""
    thought: bool


def complete(messages: Sequence[BaseMessage], request: Request) -> Completion:
    """Ask the model. An empty reply, or a tool call that the server could not read, gets one more try."""
    messages = with_system_prompt(messages)
    model, prompt = current_model(), prompt_tokens(messages, request.tools)
    request = _fitted(request, model, prompt)
    with suppress(ToolsUnsupported):
        reply = _attempt(messages, request, model)
        if reply.cut_off and reply.thought and not request.think:
            # Some models think whatever we ask, and the cap must then cover that too.
            most = min(model.window - prompt, request.max_tokens + THINKING_TOKENS)
            request = replace(request, max_tokens=most)
        elif reply.text.strip() or reply.calls:
            return reply
    return _attempt(messages, replace(request, think=False, temperature=max(request.temperature, 0.5)), model)


def parsed(reply: Completion, shape: type[Shape]) -> Shape | None:
    """The reply as `shape`, or None. It is validated, since some servers ignore the schema."""
    try:
        return shape.model_validate_json(reply.text[reply.text.find("{") : reply.text.rfind("}") + 1])
    except ValidationError:
        return None


def prompt_tokens(messages: Sequence[BaseMessage], tools: Sequence[dict[str, Any]] = ()) -> int:
    calls = [call for message in messages if isinstance(message, AIMessage) for call in message.tool_calls]
    texts = [message.text for message in messages] + [json.dumps(item) for item in (*tools, *calls)]
    return sum(estimate_tokens(text) + 5 for text in texts)


def with_system_prompt(messages: Sequence[BaseMessage]) -> Sequence[BaseMessage]:
    own = current_scope().settings.system_prompt
    if not own:
        return messages
    if isinstance(messages[0], SystemMessage):
        return [SystemMessage(f"{messages[0].text}\n\n{own}"), *messages[1:]]
    return [SystemMessage(own), *messages]


def _fitted(request: Request, model: ModelProfile, prompt: int) -> Request:
    room = model.window - prompt - estimate_tokens(request.prefill)
    if room < MIN_REPLY_TOKENS:
        raise PromptTooLong(
            f"The prompt needs about {prompt:,} tokens and the window holds {model.window:,}. "
            f"{model.how_to_widen} Or shorten the task."
        )
    think = model.thinks and (request.think or current_scope().settings.thinking == "on")
    always_thinks = model.thinking_switch == "effort"
    most = request.max_tokens + (THINKING_TOKENS if think or always_thinks else 0)
    request = replace(request, think=think, max_tokens=min(room, most), top_p=model.top_p, top_k=model.top_k)
    if think or always_thinks:
        request = replace(request, temperature=model.thinking_temperature, top_p=model.thinking_top_p)
    return request if model.prefill and not think else replace(request, prefill="", stop=())


def _attempt(messages: Sequence[BaseMessage], request: Request, model: ModelProfile) -> Completion:
    stream = ReplyStream(
        lambda text: emit(Thinking(content=text)),
        lambda text: emit(Message(content=text)) if request.show else None,
        hide_calls=bool(request.tools),
    )
    stream.add(request.prefill, "")
    called, reason = AIMessageChunk(content=""), None
    with closing(_chunks(messages, request, model)) as chunks:
        for chunk in chunks:
            stream.add(chunk.text, chunk.additional_kwargs.get("reasoning_content", ""))
            if chunk.tool_call_chunks:
                called = called + AIMessageChunk(content="", tool_call_chunks=chunk.tool_call_chunks)
            facts = chunk.response_metadata
            reason = facts.get("done_reason") or facts.get("finish_reason") or reason
            if stream.is_looping:
                reason = "length"
                break
    # A server holds back the text of a tool call, so a stutter in one shows only as an empty stream.
    is_held_back = bool(request.tools) and not stream.text.strip()
    if reason is None and not (is_held_back or _ends_in_a_stutter(stream.text)):
        raise ServerLost("The model server ended its reply before it was complete.")
    text, calls = stream.text, _whole_calls(called)
    if request.tools and not calls and not request.schema:
        text, calls = recover_calls(text, [tool["function"]["name"] for tool in request.tools])
    stream.end(text)
    cut_off = reason in ("length", None)
    made = [ToolCall(name=name, args=args, id=f"call_{uuid.uuid4().hex[:12]}") for name, args in calls]
    return Completion(text, [] if cut_off else made, cut_off, stream.has_thought)


def _ends_in_a_stutter(text: str) -> bool:
    """Ollama drops the stream, with no last record, after about 30 identical tokens."""
    return any(text.endswith(text[-size:] * 25) for size in range(1, 17)) if text else False


def _whole_calls(message: AIMessageChunk) -> list[NamedArguments]:
    """Parsed strictly here: LangChain closes cut-off JSON, which would turn half a file into a write."""
    calls = []
    for call in message.tool_call_chunks:
        try:
            calls.append((call["name"] or "", dict(json.loads(call["args"] or "{}", strict=False))))
        except (ValueError, TypeError):
            calls.append((call["name"] or "", {}))
    return calls


def _chunks(
    messages: Sequence[BaseMessage], request: Request, model: ModelProfile
) -> Generator[AIMessageChunk]:
    check_cancelled()
    scope = current_scope()
    client = chat_model(scope.settings, model.backend, model.window)
    sent = [*messages, AIMessage(request.prefill)] if request.prefill else list(messages)
    stream = cast("Generator[AIMessageChunk]", client.stream(sent, **client.call_options(request, model)))
    started, counted = time.monotonic(), None
    meter = Meter(scope, prompt_tokens(sent, request.tools), model.window)
    try:
        with closing(stream), _silence_notice(model.name) as heard:
            for chunk in stream:
                check_cancelled()
                server = chunk.additional_kwargs.get("server", [{}])[0]
                if reading := server.get("prompt_progress"):
                    meter.reading(reading)
                    continue
                heard.cancel()
                counted = chunk.usage_metadata or counted
                meter.wrote(server.get("timings"), is_last=counted is not None)
                yield chunk
    finally:
        # A stream that we broke off has no counts from the server, so ours stand in.
        scope.usage.calls += 1
        scope.usage.input_tokens += counted["input_tokens"] if counted else meter.read * bool(meter.written)
        scope.usage.output_tokens += counted["output_tokens"] if counted else meter.written
        scope.usage.seconds = round(scope.usage.seconds + time.monotonic() - started, 3)


@contextmanager
def _silence_notice(name: str) -> Iterator[threading.Timer]:
    context = contextvars.copy_context()
    text = f"Waiting for {name} to load or to read the prompt."
    timer = threading.Timer(SILENCE_NOTICE_SECONDS, lambda: context.run(notify, text, once=True))
    timer.daemon = True
    timer.start()
    try:
        yield timer
    finally:
        timer.cancel()
