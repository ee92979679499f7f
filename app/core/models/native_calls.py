"""Puts together the tool calls that a server streams in pieces."""

import json
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...schemas.transcript import Call
from .text_calls import UnreadableCall


@dataclass
class _Parts:
    index: int | None
    name: str = ""
    arguments: str = ""
    echo: dict[str, Any] = field(default_factory=dict)


class NativeCalls:
    def __init__(self) -> None:
        self._calls: list[_Parts] = []

    def add(self, piece: Mapping[str, Any]) -> None:
        """`piece` is LangChain's ToolCallChunk, perhaps with Gemini's `extra_content`."""
        call = next((each for each in reversed(self._calls) if each.index == piece["index"]), None)
        # Ollama and Gemini do not number their calls, so there a second name begins a second call.
        if call is None or (piece["name"] and _arguments(call.arguments) is not None):
            self._calls.append(call := _Parts(piece["index"]))
        call.name = call.name or piece["name"] or ""
        call.arguments += piece["args"] or ""
        call.echo |= {key: piece[key] for key in ("id", "extra_content") if piece.get(key)}

    def whole(self) -> list[Call]:
        """Raises UnreadableCall if any is broken, since the others may depend on it."""
        calls = []
        for each in self._calls:
            arguments = _arguments(each.arguments.strip() or "{}")
            if arguments is None:
                raise UnreadableCall(f"the arguments of {each.name} are not one JSON object")
            calls.append(new_call(each.name, arguments))
            if each.echo:
                calls[-1]["echo"] = each.echo
        return calls


def new_call(name: str, args: dict[str, Any]) -> Call:
    """The id is ours, since it names a step in the journal, and servers repeat theirs."""
    return Call(id=f"call_{uuid.uuid4().hex[:12]}", name=name, args=args)


def _arguments(text: str) -> dict[str, Any] | None:
    """Parsed strictly: LangChain closes cut-off JSON, which would turn half a file into a write."""
    try:
        value = json.loads(text, strict=False)
        value = json.loads(value, strict=False) if isinstance(value, str) else value
    except ValueError:
        return None
    return value if isinstance(value, dict) else None
