"""One reply: streamed, counted, and checked for having really ended."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage

from ..schemas.events import Message, Thinking
from ..schemas.transcript import Call
from .ahead import is_rehearsing
from .errors import MalformedCall, PromptTooLong, ServerLost
from .exchange import reply_chunks
from .exits import FilteredStream
from .fences import missing_fence
from .models.counts import note_count, note_overflow, real_tokens
from .models.image_marks import image_tokens
from .models.misses import CacheWatch
from .models.native_calls import NativeCalls, new_call
from .models.profile import ModelProfile
from .models.reply_stream import ReplyStream
from .models.request import Request
from .models.text_calls import UnreadableCall, recover_calls
from .scope import current_scope, emit
from .tokens import estimate_tokens

SHORTEST_CALL_TOKENS = 20
"""A reply's own marks, such as those around thinking, take up to about half of this."""


@dataclass(frozen=True)
class Completion:
    text: str
    """The reply without its thinking. It begins with the prefill, if one was used."""
    calls: list[Call]
    cut_off: bool
    """The reply hit the token cap or kept repeating itself. It has no calls, and its code is unsafe."""
    thought: bool
    reasoning: str = ""
    bad_call: str = ""
    """Why a call that the model meant cannot be run. The reply then has no calls, and is no answer."""

    @property
    def is_empty(self) -> bool:
        return not (self.text.strip() or self.calls or self.bad_call)


def json_object(text: str) -> str:
    return text[text.find("{") : text.rfind("}") + 1] if "{" in text else ""


def prompt_tokens(messages: Sequence[BaseMessage], tools: Sequence[dict[str, Any]] = ()) -> int:
    calls = [call for message in messages if isinstance(message, AIMessage) for call in message.tool_calls]
    texts = [message.text + message.additional_kwargs.get("reasoning", "") for message in messages]
    texts += [json.dumps(item) for item in (*tools, *calls)]
    return sum(estimate_tokens(text) + image_tokens(text) + 5 for text in texts)


@dataclass
class _Heard:
    """What has come of a reply, besides its text."""

    calls: NativeCalls
    pieces: int = 0
    tokens: int = 0
    """By the server's count, as are the next two."""
    prompt_tokens: int = 0
    reasoning_tokens: int = 0
    end: str | None = None
    parser_error: str = ""


def attempt(messages: Sequence[BaseMessage], request: Request, model: ModelProfile) -> Completion:
    with _showing() as show:
        return _attempt(messages, request, model, show if request.show else lambda text: None)


@contextmanager
def _showing() -> Iterator[Callable[[str], None]]:
    """Streams a reply to the user. However it ends, it leaves no code block open."""
    shown: list[str] = []

    def show(text: str) -> None:
        shown.append(text)
        emit(Message(content=text))

    try:
        yield show
    finally:
        if fence := missing_fence("".join(shown)):
            emit(Message(content=fence))


def _attempt(
    messages: Sequence[BaseMessage], request: Request, model: ModelProfile, show: Callable[[str], None]
) -> Completion:
    thinking = FilteredStream(lambda text: emit(Thinking(content=text)))
    answer = FilteredStream(show)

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
        text, calls = _text_and_calls(stream, heard, request, model)
    except UnreadableCall as error:
        text, calls, bad_call = error.lead, [], str(error)
    stream.end(text)
    thinking.end()
    answer.end()
    watch.explain_miss()
    thought = bool(stream.thinking) or heard.reasoning_tokens > 0
    if cut_off:
        calls, bad_call = [], ""
    if request.schema and not cut_off and not json_object(text):
        text = _misplaced_json(request.schema, text, stream.thinking, calls) or text
    return Completion(text, calls, cut_off, thought, stream.thinking, bad_call)


def _misplaced_json(schema: dict[str, Any], text: str, thinking: str, calls: list[Call]) -> str:
    """LM Studio applies a schema to the thinking, and gpt-oss may send its JSON as a call's arguments."""
    candidates = [call["args"] for call in calls]
    if not text.strip():
        with suppress(ValueError):
            candidates.append(json.loads(json_object(thinking), strict=False))
    required, known = set(schema.get("required", ())), set(schema.get("properties", ()))
    fitting = (each for each in candidates if required <= each.keys() and known & each.keys())
    return next((json.dumps(each, ensure_ascii=False) for each in fitting), "")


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
    settings = current_scope().settings
    try:
        with closing(reply_chunks(messages, request, model, real_tokens(settings, read))) as chunks:
            for chunk in chunks:
                watch.hear(chunk)
                more, facts = chunk.additional_kwargs, chunk.response_metadata
                stream.add(chunk.text, more.get("reasoning_content", ""))
                heard.pieces += 1
                for piece in more.get("server", [{}])[0].get("calls") or chunk.tool_call_chunks:
                    heard.calls.add(piece)
                if usage := chunk.usage_metadata:
                    heard.prompt_tokens = usage["input_tokens"]
                    heard.tokens = usage["output_tokens"]
                    heard.reasoning_tokens = usage.get("output_token_details", {}).get("reasoning", 0)
                heard.end = facts.get("done_reason") or facts.get("finish_reason") or heard.end
                if stream.is_looping or (heard.end is None and _thinks_too_long(stream, request, model)):
                    heard.end = "length"
                    break
    except PromptTooLong:
        if not is_rehearsing():
            note_overflow(settings)
        raise
    except MalformedCall as error:
        if not request.tools:
            raise
        heard.end, heard.parser_error = "error", error.reason
    if not is_rehearsing():  # The real request must be prepared as the rehearsed one was.
        note_count(settings, read, heard.prompt_tokens)
    return heard


def _thinks_too_long(stream: ReplyStream, request: Request, model: ModelProfile) -> bool:
    """Where we must close the thinking ourselves. Once the reply has begun, it is never broken off."""
    if not request.thinking_tokens or model.thinking_end == "server" or stream.text.strip():
        return False
    return estimate_tokens(stream.thinking) > request.thinking_tokens


def _text_and_calls(
    stream: ReplyStream, heard: _Heard, request: Request, model: ModelProfile
) -> tuple[str, list[Call]]:
    """Raises UnreadableCall."""
    text = stream.text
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
    if may_call and offered and not printed and model.holds_calls and _was_swallowed(stream, heard):
        raise UnreadableCall(f"the server dropped it. The tools are {', '.join(offered)}", text)
    return lead, [new_call(name, arguments) for name, arguments in printed]


def _was_swallowed(stream: ReplyStream, heard: _Heard) -> bool:
    """Ollama drops a call that it cannot parse, or to a tool that was not offered, but counts its tokens."""
    received = max(heard.pieces, estimate_tokens(stream.text + stream.thinking))
    return heard.end == "stop" and heard.tokens - received >= SHORTEST_CALL_TOKENS + received // 10


def _ends_in_a_stutter(text: str) -> bool:
    """Ollama drops the stream, with no last record, after about 30 identical tokens."""
    return any(text.endswith(text[-size:] * 25) for size in range(1, 17)) if text else False
