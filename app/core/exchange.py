"""Sends one request and streams its reply. A busy server is waited for, and a refusal is learnt from."""

import contextvars
import threading
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any, cast

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage

from .ahead import streamed
from .errors import MalformedCall, RequestRefused, ServerBusy
from .exits import filtered
from .llm import chat_model, learn
from .models.demands import Lesson, lessons_in
from .models.history import as_demanded
from .models.image_marks import has_images, with_image_data
from .models.meter import Meter
from .models.profile import ModelProfile
from .models.request import Request
from .scope import check_cancelled, current_scope, notify

SILENCE_NOTICE_SECONDS = 30
BACKOFF_SECONDS: tuple[float, ...] = (1, 2, 4, 8, 16, 30)
"""Together they outlast a limit of so many requests a minute."""
LONGEST_WAIT_SECONDS = 120


def reply_chunks(
    messages: Sequence[BaseMessage], request: Request, model: ModelProfile, prompt_tokens: int
) -> Generator[AIMessageChunk]:
    """A request is sent again only while none of its reply has come, so nothing is shown twice."""
    waits = iter(BACKOFF_SECONDS)
    learnt: Lesson = {}
    why_unseen = f"{model.name} cannot see images."
    while True:
        with closing(_metered(messages, request, model, prompt_tokens)) as chunks:
            try:
                first = next(chunks, None)
            except ServerBusy as busy:
                _wait(busy, next(waits, None))
            except RequestRefused as refused:
                if lesson := _lesson(refused, messages, request, model, learnt):
                    model, learnt = replace(model, **lesson), learnt | lesson
                elif model.sees_images and has_images(messages) and not isinstance(refused, MalformedCall):
                    # One image may be at fault, or their number, so this is not remembered.
                    model, why_unseen = replace(model, sees_images=False), str(refused)
                else:
                    raise
            else:
                if not model.sees_images and has_images(messages):
                    notify(f"{why_unseen} The task goes on without the images.", once=True)
                if learnt:
                    learn(current_scope().settings, learnt)
                yield from [first] if first else []
                yield from chunks
                return


def _wait(busy: ServerBusy, backoff: float | None) -> None:
    if backoff is None or busy.retry_after > LONGEST_WAIT_SECONDS:
        raise busy
    seconds = max(backoff, busy.retry_after)
    notify(f"{busy} Trying again in {seconds:g} s.")
    current_scope().cancel.wait(seconds)


def _lesson(
    refused: RequestRefused,
    messages: Sequence[BaseMessage],
    request: Request,
    model: ModelProfile,
    tried: Lesson,
) -> Lesson:
    """An untried lesson that changes the request. Empty if there is none."""
    before = _as_sent(messages, request, model)
    for lesson in lessons_in(refused.reason, model):
        is_new = "refuses" in lesson or not lesson.keys() & tried.keys()
        if is_new and _as_sent(messages, request, replace(model, **lesson)) != before:
            return lesson
    return {}


def _as_sent(
    messages: Sequence[BaseMessage], request: Request, model: ModelProfile
) -> tuple[list[BaseMessage], dict[str, Any]]:
    client = chat_model(current_scope().settings, model.backend, model.window)
    prefill = [AIMessage(request.prefill)] if request.prefill else []
    options = client.call_options(replace(request, tools=filtered(list(request.tools))), model)
    sent = filtered([*as_demanded(messages, model), *prefill])
    # After the secrets filter, which would spoil base64.
    return [with_image_data(message, current_scope().root) for message in sent], options


def _metered(
    messages: Sequence[BaseMessage], request: Request, model: ModelProfile, prompt_tokens: int
) -> Generator[AIMessageChunk]:
    check_cancelled()
    scope = current_scope()
    sent, options = _as_sent(messages, request, model)
    client = chat_model(scope.settings, model.backend, model.window)
    whole = (scope.settings.chat_url, model, sent, options)
    stream = streamed(whole, lambda: cast("Generator[AIMessageChunk]", client.stream(sent, **options)))
    started, counted = time.monotonic(), None
    meter = Meter(scope, prompt_tokens, model.window)
    try:
        with closing(stream), _silence_notice(model, request) as heard:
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
        check_cancelled()
    finally:
        # A stream that we broke off has no counts from the server, so ours stand in.
        scope.usage.calls += 1
        scope.usage.input_tokens += counted["input_tokens"] if counted else meter.read * bool(meter.written)
        scope.usage.output_tokens += counted["output_tokens"] if counted else meter.written
        scope.usage.seconds = round(scope.usage.seconds + time.monotonic() - started, 3)


@contextmanager
def _silence_notice(model: ModelProfile, request: Request) -> Iterator[threading.Timer]:
    context = contextvars.copy_context()
    text = f"Waiting for {model.name} to load or to read the prompt."
    if request.tools and model.holds_calls:
        text = f"Waiting for {model.name}. {model.backend} shows nothing of a tool call until it is whole."
    timer = threading.Timer(SILENCE_NOTICE_SECONDS, lambda: context.run(notify, text, once=True))
    timer.daemon = True
    timer.start()
    try:
        yield timer
    finally:
        timer.cancel()
