"""Messages of the OpenAI chat API."""

import json
from typing import Any, NamedTuple

Json = dict[str, Any]


class Call(NamedTuple):
    name: str
    arguments: Json


Reply = str | list[Call]


def text_of(message: Json) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in content)


def assistant_message(reply: Reply, number: int) -> Json:
    """`number` keeps the ids of tool calls unique in the conversation."""
    if isinstance(reply, str):
        return {"role": "assistant", "content": reply, "tool_calls": []}
    calls = [
        {
            "index": index,
            "id": f"call{number}x{index}",
            "type": "function",
            "function": {"name": call.name, "arguments": json.dumps(call.arguments)},
        }
        for index, call in enumerate(reply)
    ]
    return {"role": "assistant", "content": "", "tool_calls": calls}
