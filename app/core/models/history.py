"""Puts a conversation's messages into the form that one server demands, and that keeps its cache."""

import hashlib
import re
from collections.abc import Sequence

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage

from .image_marks import has_images, with_images_after_results, without_images
from .profile import ModelProfile

_BETWEEN = "I have read the results."
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
"""What Gemini's documentation says to send for a call that it did not sign, such as another model's."""
_CAN_KEEP_THINKING = r"qwen-?3\.[6-9]|glm-?(4\.[7-9]|[5-9])"
"""The names of models whose templates have a switch for that, which the client sends."""


def as_demanded(messages: Sequence[BaseMessage], model: ModelProfile) -> list[BaseMessage]:
    """A reply may have `reasoning`, and `echoes` by call id, in its `additional_kwargs`."""
    ids: dict[str, str] = {}
    if _drops_thinking(model):
        messages = _with_asides_in_results(messages)
    # The template of a model that does not think may refuse two user messages in a row.
    if model.backend == "llama.cpp" and model.reasoning_back and model.user_after_result:
        messages = [part for message in messages for part in _split_at_request(message)]
    if has_images(messages):
        messages = with_images_after_results(messages) if model.sees_images else without_images(messages)
    sent: list[BaseMessage] = []
    for message in messages:
        follows_result = bool(sent) and isinstance(sent[-1], ToolMessage)
        if isinstance(message, HumanMessage) and follows_result and not model.user_after_result:
            sent.append(_reply(AIMessage(_BETWEEN), model, ids))
        if isinstance(message, AIMessage):
            message = _reply(message, model, ids)
        elif isinstance(message, ToolMessage):
            message = message.model_copy(update={"tool_call_id": ids[message.tool_call_id]})
        sent.append(message)
    return sent


def _drops_thinking(model: ModelProfile) -> bool:
    """After a user message. Ollama and LM Studio pass on no switch that would keep it."""
    has_switch = re.search(_CAN_KEEP_THINKING, model.name.lower())
    return model.reasoning_back and (not has_switch or model.backend in ("Ollama", "LM Studio"))


def _with_asides_in_results(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Adds what is said during a task, such as a retry, to the last tool result.

    After a user message, most templates drop the task's thinking, and the server reads all its steps again.
    gpt-oss's does so after a reply without calls too, so such a reply is quoted in the result.
    """
    sent: list[BaseMessage] = []
    for message in messages:
        match sent if message.additional_kwargs.get("is_aside") else []:
            case [*_, ToolMessage() as result]:
                sent[-1:] = [_extended(result, message.text)]
            case [*_, ToolMessage() as result, AIMessage() as reply]:
                sent[-2:] = [_extended(result, f"You then replied:\n{reply.text}\n\n{message.text}")]
            case _:
                sent.append(message)
    return sent


def _extended(result: ToolMessage, text: str) -> ToolMessage:
    return result.model_copy(update={"content": f"{result.text}\n\n{text}"})


def _split_at_request(message: BaseMessage) -> list[BaseMessage]:
    """Starts a user message at the request, since llama.cpp makes a checkpoint there.

    The route's question follows the request and is then replaced. With recurrent or sliding layers,
    the server reads again from the checkpoint before it.
    """
    if start := message.additional_kwargs.get("request_at"):
        return [HumanMessage(message.text[:start].rstrip()), HumanMessage(message.text[start:])]
    return [message]


def _reply(message: AIMessage, model: ModelProfile, ids: dict[str, str]) -> AIMessage:
    calls = []
    extras: list[object] = []
    for call in message.tool_calls:
        ours = str(call["id"])
        echo = message.additional_kwargs.get("echoes", {}).get(ours, {})
        ids[ours] = _call_id(ours, echo.get("id", ""), model, list(ids.values()))
        calls.append({**call, "id": ids[ours]})
        needs_signature = model.signs_calls and not extras
        extras.append(echo.get("extra_content") or (_UNSIGNED if needs_signature else None))
    more: dict[str, object] = {"extra_content": extras} if any(extras) else {}
    if model.reasoning_back:
        more["reasoning_content"] = message.additional_kwargs.get("reasoning", "")
    text = message.text if model.text_beside_calls or not calls else ""
    return AIMessage(text, tool_calls=calls, additional_kwargs=more)


def _call_id(ours: str, servers: str, model: ModelProfile, taken: list[str]) -> str:
    """The server's own, unless it gave none, or the same one twice."""
    fits = model.call_ids == "any" or re.fullmatch(r"[a-zA-Z0-9]{9}", servers)
    if servers and fits and servers not in taken:
        return servers
    return ours if model.call_ids == "any" else hashlib.sha256(ours.encode()).hexdigest()[:9]
