"""One model call: fitted to the model and its window, and followed up until there is a reply."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from langchain_core.messages import AIMessage, BaseMessage, SystemMessage, ToolMessage
from pydantic import BaseModel, ValidationError

from ..schemas.events import Thinking
from .attempt import Completion as Completion
from .attempt import attempt, json_object
from .attempt import prompt_tokens as prompt_tokens
from .errors import PromptTooLong
from .llm import current_model
from .models.counts import real_tokens
from .models.profile import ModelProfile
from .models.request import MIN_REPLY_TOKENS
from .models.request import Request as Request
from .models.thinking import CLOSING, after_thinking, with_room_to_think
from .scope import current_scope, emit
from .tokens import estimate_tokens

Shape = TypeVar("Shape", bound=BaseModel)
_LEAST_RETRY_TEMPERATURE = 0.5
_NO_CALL = "No tool is run at this step. Reply with the JSON that was asked for."


def complete(messages: Sequence[BaseMessage], request: Request) -> Completion:
    """Ask the model. Long thinking is closed, and a reply that is empty or off the point gets another try."""
    messages, request, model = prepared(messages, request)
    reply = attempt(messages, request, model)
    varied = replace(request, temperature=max(request.temperature, _LEAST_RETRY_TEMPERATURE))
    if reply.cut_off and reply.thought and not request.thinking_tokens:
        # Some models think whatever we ask, and the cap must then cover that too.
        request = with_room_to_think(varied, model.window, _room(messages, request, model))
        reply = attempt(messages, request, current_model())
    elif reply.is_empty and not reply.reasoning:
        reply = attempt(messages, varied, current_model())
    if reply.is_empty and reply.reasoning:
        reply = _go_on(messages, request, reply.reasoning)
    return _without_calls(messages, request, reply) if request.schema else reply


def _go_on(messages: Sequence[BaseMessage], request: Request, thinking: str) -> Completion:
    """The reply to thinking that has led to none."""
    emit(Thinking(content=CLOSING))
    model = current_model()
    messages, request = after_thinking(messages, request, model, thinking + CLOSING)
    reply = attempt(messages, request, model)
    if reply.is_empty and request.think:
        # Switching thinking off may lose the server's cache, so it is the last resort.
        reply = attempt(messages, replace(request, think=False, thinking_tokens=0), model)
    return replace(reply, thought=True, reasoning=thinking + CLOSING + reply.reasoning)


def _without_calls(messages: Sequence[BaseMessage], request: Request, reply: Completion) -> Completion:
    """Ollama holds a thinking model to a schema only once it writes text, so it may call a tool instead."""
    if reply.calls and not json_object(reply.text):
        call = reply.calls[0]
        made = AIMessage(
            "",
            tool_calls=[{"id": call["id"], "name": call["name"], "args": call["args"]}],
            additional_kwargs={"reasoning": reply.reasoning, "echoes": {call["id"]: call.get("echo", {})}},
        )
        refused = ToolMessage(_NO_CALL, tool_call_id=call["id"], name=call["name"])
        reply = attempt([*messages, made, refused], request, current_model())
    if (reply.calls or reply.bad_call) and not json_object(reply.text):
        # Dropping the tools loses the server's cache, so it is the last resort.
        reply = attempt(messages, replace(request, tools=()), current_model())
    return reply


def prepared(
    messages: Sequence[BaseMessage], request: Request
) -> tuple[Sequence[BaseMessage], Request, ModelProfile]:
    """What the model is first sent for a request."""
    messages, model = with_system_prompt(messages), current_model()
    return messages, _fitted(request, model, _room(messages, request, model)), model


def parsed(reply: Completion, shape: type[Shape]) -> Shape | None:
    """The reply as `shape`, or None. It is validated, since some servers ignore the schema."""
    try:
        return shape.model_validate_json(json_object(reply.text))
    except ValidationError:
        return None


def with_system_prompt(messages: Sequence[BaseMessage]) -> Sequence[BaseMessage]:
    own = current_scope().settings.system_prompt
    if not own:
        return messages
    if isinstance(messages[0], SystemMessage):
        return [SystemMessage(f"{messages[0].text}\n\n{own}"), *messages[1:]]
    return [SystemMessage(own), *messages]


def _room(messages: Sequence[BaseMessage], request: Request, model: ModelProfile) -> int:
    """The tokens that the window has left for the reply. Raises PromptTooLong."""
    estimated = prompt_tokens(messages, request.tools) + estimate_tokens(request.prefill)
    prompt = real_tokens(current_scope().settings, estimated)
    if model.window - prompt < MIN_REPLY_TOKENS:
        raise PromptTooLong(
            f"The prompt needs about {prompt:,} tokens and the window holds {model.window:,}. "
            f"{model.how_to_widen} Or shorten the task."
        )
    # Some servers refuse a cap that is one token too high, so what the correction gains is used only in need.
    cautious = max(model.window - estimated, (model.window - prompt) // 2, MIN_REPLY_TOKENS)
    return min(model.window - prompt, cautious, model.longest_reply or model.window)


def _fitted(request: Request, model: ModelProfile, room: int) -> Request:
    think = model.thinks and (request.think or current_scope().settings.thinking == "on")
    request = replace(request, think=think, top_k=model.top_k, min_p=model.min_p)
    if think or model.thinking_switch == "effort":
        request = replace(
            with_room_to_think(request, model.window, room),
            temperature=model.thinking_temperature,
            top_p=model.thinking_top_p,
            presence_penalty=model.thinking_presence_penalty,
        )
    else:
        request = replace(
            request,
            max_tokens=min(room, request.max_tokens),
            temperature=max(request.temperature, model.least_temperature),
            top_p=model.top_p,
            presence_penalty=model.presence_penalty,
        )
    return request if model.prefill and not think else replace(request, prefill="", stop=())
