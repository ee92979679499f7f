"""A tool loop's messages, kept as plain JSON and within the model's window."""

import json
from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage

from ..core.chat import prompt_tokens
from ..core.scope import notify
from ..core.tokens import estimate_tokens, shorten

_STUB_TOKENS = 60
_AFTER_SHORTENING = 0.7
"""Shortening spoils the server's prompt cache, so it frees enough room for several more steps."""


class Call(TypedDict):
    id: str
    name: str
    args: dict[str, Any]
    unsandboxed: NotRequired[bool]


class Turn(TypedDict):
    role: str
    content: str
    calls: NotRequired[list[Call]]
    """On the model's turn."""
    call: NotRequired[Call]
    """On a tool's turn: what it answers. Long arguments are left out."""


def tool_turn(call: Call, content: str) -> Turn:
    brief = {"path": call["args"]["path"]} if "path" in call["args"] else {}
    return Turn(role="tool", content=content, call=Call(id=call["id"], name=call["name"], args=brief))


def signature(call: Call) -> str:
    return shorten(json.dumps([call["name"], call["args"]], sort_keys=True), 200)


def to_messages(turns: Sequence[Turn]) -> list[BaseMessage]:
    return [_message(turn) for turn in turns]


def _message(turn: Turn) -> BaseMessage:
    if turn["role"] == "assistant":
        calls = [{"id": call["id"], "name": call["name"], "args": call["args"]} for call in turn["calls"]]
        return AIMessage(turn["content"], tool_calls=calls)
    if turn["role"] == "tool":
        return ToolMessage(turn["content"], tool_call_id=turn["call"]["id"], name=turn["call"]["name"])
    return HumanMessage(turn["content"])


def fit(turns: list[Turn], room: int) -> tuple[list[Turn], list[Call]]:
    """The turns within `room` tokens, and the calls whose results the model has not seen, and now never will.

    Old results shrink first, then old steps go, and only then do the newest results shrink.
    """
    if _size(turns) <= room:
        return turns, []
    newest = max((index for index, turn in enumerate(turns) if turn["role"] == "assistant"), default=0)
    old, new = turns[:newest], turns[newest:]
    goal = room * _AFTER_SHORTENING - _size(new)
    for index, turn in enumerate(old):
        if turn["role"] == "tool" and _size(old) > goal:
            old[index] = _shortened(turn, _STUB_TOKENS)
    while old and (_size(old) > goal or old[0]["role"] == "tool"):
        del old[0]
    if newest:
        notify(
            "Older tool output was shortened to fit the model's window. The task and plan stay.", once=True
        )
    results = [turn for turn in new if turn["role"] == "tool"]
    if _size(new) <= room or not results:
        return old + new, []
    spare = room - _size(new) + sum(estimate_tokens(turn["content"]) for turn in results)
    share = max(_STUB_TOKENS, spare // len(results))
    cut = [turn["call"] for turn in results if estimate_tokens(turn["content"]) > share]
    names = ", ".join(dict.fromkeys(call["name"] for call in cut))
    if cut:
        notify(f"The result of {names} was cut to about {share:,} tokens to fit the model's window.")
    return [_shortened(turn, share) if turn["role"] == "tool" else turn for turn in new], cut


def _shortened(turn: Turn, tokens: int) -> Turn:
    return {**turn, "content": shorten(turn["content"], tokens)}


def _size(turns: Sequence[Turn]) -> int:
    return prompt_tokens(to_messages(turns))
