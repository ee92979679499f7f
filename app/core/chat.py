"""One model call: budgeted, streamed, counted, and checked for having really ended."""

import json
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from langchain_core.messages import AIMessage, BaseMessage, SystemMessage
from pydantic import BaseModel, ValidationError

from ..schemas.events import Message, Thinking
from ..schemas.transcript import Call
from .errors import MalformedCall, PromptTooLong, ServerLost
from .exchange import reply_chunks
from .exits import FilteredStream
from .llm import current_model
from .models.misses import CacheWatch
from .models.native_calls import NativeCalls, new_call
from .models.profile import ModelProfile
from .models.reply_stream import ReplyStream
from .models.request import Request as Request
from .models.text_calls import UnreadableCall, recover_calls
from .scope import current_scope, emit
from .tokens import estimate_tokens

Shape = TypeVar("Shape", bound=BaseModel)
MIN_REPLY_TOKENS = 64
THINKING_TOKENS = 3000
SHORTEST_CALL_TOKENS = 20
"""A reply's own marks, such as those around thinking, take up to about half of this."""


@dataclass(frozen=True)
class Completion:
    text: str
    """The reply without its thinking. It begins with the prefill, if one was used."""
    calls: list[Call]
    cut_off: bool
    """It hit the token cap or was stopped for repeating itself. It has no calls, and its code is unsafe."""
    thought: bool
    reasoning: str = ""
    """The thinking, where the server sent it apart."""
    bad_call: str = ""
    """Why a call that the model meant cannot be run. The reply then has no calls, and is no answer."""


def complete(messages: Sequence[BaseMessage], request: Request) -> Completion:
    """Ask the model. An empty reply gets one more try."""
    messages, request, model = prepared(messages, request)
    reply = _attempt(messages, request, model)
    if reply.cut_off and reply.thought and not request.think:
        # Some models think whatever we ask, and the cap must then cover that too.
        most = min(
            model.window - prompt_tokens(messages, request.tools), request.max_tokens + THINKING_TOKENS
        )
        request = replace(request, max_tokens=most)
    elif reply.text.strip() or reply.calls or reply.bad_call:
        return reply
    again = replace(request, think=False, temperature=max(request.temperature, 0.5))
    return _attempt(messages, again, current_model())


def prepared(
    messages: Sequence[BaseMessage], request: Request
) -> tuple[Sequence[BaseMessage], Request, ModelProfile]:
    """What the model is first sent for a request."""
    messages, model = with_system_prompt(messages), current_model()
    return messages, _fitted(request, model, prompt_tokens(messages, request.tools)), model


def parsed(reply: Completion, shape: type[Shape]) -> Shape | None:
    """The reply as `shape`, or None. It is validated, since some servers ignore the schema."""
    try:
        return shape.model_validate_json(reply.text[reply.text.find("{") : reply.text.rfind("}") + 1])
    except ValidationError:
        return None


def prompt_tokens(messages: Sequence[BaseMessage], tools: Sequence[dict[str, Any]] = ()) -> int:
    calls = [call for message in messages if isinstance(message, AIMessage) for call in message.tool_calls]
    texts = [message.text + message.additional_kwargs.get("reasoning", "") for message in messages]
    texts += [json.dumps(item) for item in (*tools, *calls)]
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
    request = replace(request, temperature=max(request.temperature, model.least_temperature))
    if think or always_thinks:
        request = replace(request, temperature=model.thinking_temperature, top_p=model.thinking_top_p)
    return request if model.prefill and not think else replace(request, prefill="", stop=())


@dataclass
class _Heard:
    """What has come of a reply, besides its text."""

    calls: NativeCalls
    reasoning: str = ""
    pieces: int = 0
    tokens: int = 0
    """By the server's count, as is the next."""
    reasoning_tokens: int = 0
    end: str | None = None
    parser_error: str = ""


def _attempt(messages: Sequence[BaseMessage], request: Request, model: ModelProfile) -> Completion:
    thinking = FilteredStream(lambda text: emit(Thinking(content=text)))
    answer = FilteredStream(lambda text: emit(Message(content=text)) if request.show else None)

    def add_to_answer(text: str) -> None:
        thinking.end()
        answer.add(text)

    stream = ReplyStream(thinking.add, add_to_answer)
    watch = CacheWatch(messages, request, model)
    heard = _listen(messages, request, model, stream, watch)
    # A server holds back the text of a tool call, so a stutter in one shows only as an empty stream.
    is_held_back = bool(request.tools) and not stream.text.strip()
    if heard.end is None and not (is_held_back or _ends_in_a_stutter(stream.text)):
        raise ServerLost("The model server ended its reply before it was complete.")
    cut_off, bad_call = heard.end in ("length", None), ""
    try:
        text, calls = _text_and_calls(stream.text, heard, request, model)
    except UnreadableCall as error:
        text, calls, bad_call = error.lead, [], str(error)
    stream.end(text)
    thinking.end()
    answer.end()
    watch.explain_miss()
    thought = stream.has_thought or heard.reasoning_tokens > 0
    if cut_off:
        calls, bad_call = [], ""
    return Completion(text, calls, cut_off, thought, heard.reasoning, bad_call)


def _listen(
    messages: Sequence[BaseMessage],
    request: Request,
    model: ModelProfile,
    stream: ReplyStream,
    watch: CacheWatch,
) -> _Heard:
    heard = _Heard(NativeCalls())
    stream.add(request.prefill, "")
    read = prompt_tokens(messages, request.tools) + estimate_tokens(request.prefill)
    try:
        with closing(reply_chunks(messages, request, model, read)) as chunks:
            for chunk in chunks:
                watch.hear(chunk)
                more, facts = chunk.additional_kwargs, chunk.response_metadata
                stream.add(chunk.text, more.get("reasoning_content", ""))
                heard.reasoning += more.get("reasoning_content", "")
                heard.pieces += 1
                for piece in more.get("server", [{}])[0].get("calls") or chunk.tool_call_chunks:
                    heard.calls.add(piece)
                if usage := chunk.usage_metadata:
                    heard.tokens = usage["output_tokens"]
                    heard.reasoning_tokens = usage.get("output_token_details", {}).get("reasoning", 0)
                heard.end = facts.get("done_reason") or facts.get("finish_reason") or heard.end
                if stream.is_looping:
                    heard.end = "length"
                    break
    except MalformedCall as error:
        if not request.tools:
            raise
        heard.end, heard.parser_error = "error", error.reason
    return heard


def _text_and_calls(
    text: str, heard: _Heard, request: Request, model: ModelProfile
) -> tuple[str, list[Call]]:
    """Raises UnreadableCall."""
    # Code and JSON may hold anything. In what the user is shown, a call is looked for even with no tools.
    may_call = not request.schema and not request.prefill and (bool(request.tools) or request.show)
    offered = [tool["function"]["name"] for tool in request.tools]
    if heard.parser_error:
        raise UnreadableCall(f"the server could not parse it: {heard.parser_error}")
    if calls := heard.calls.whole():
        return text, calls
    lead, printed = recover_calls(text, offered) if may_call else (text, [])
    if printed and not offered:
        raise UnreadableCall("there are no tools here. Answer in words", lead)
    if may_call and offered and not printed and model.holds_calls and _was_swallowed(text, heard):
        raise UnreadableCall(f"the server dropped it. The tools are {', '.join(offered)}", text)
    return lead, [new_call(name, arguments) for name, arguments in printed]


def _was_swallowed(text: str, heard: _Heard) -> bool:
    """Ollama drops a call that it cannot parse, or to a tool that was not offered, but counts its tokens."""
    received = max(heard.pieces, estimate_tokens(text + heard.reasoning))
    return heard.end == "stop" and heard.tokens - received >= SHORTEST_CALL_TOKENS + received // 10


def _ends_in_a_stutter(text: str) -> bool:
    """Ollama drops the stream, with no last record, after about 30 identical tokens."""
    return any(text.endswith(text[-size:] * 25) for size in range(1, 17)) if text else False
