"""Counts a model's work, as on a server that caches the last prompt and its reply."""

import json
from dataclasses import dataclass, field
from os.path import commonprefix

from .messages import Json, text_of

# Characters a second. That is about 300 and 30 tokens, as on a laptop.
READ_SPEED = 1200
WRITE_SPEED = 120


@dataclass
class Bill:
    calls: int = 0
    read: int = 0
    """Characters of prompts that the cache did not hold."""
    written: int = 0
    cache: str = ""
    log: list[str] = field(default_factory=list)
    """The text that each call was billed for."""

    @property
    def seconds(self) -> float:
        return self.read / READ_SPEED + self.written / WRITE_SPEED

    def add(self, request: Json, reply: Json) -> None:
        prompt = json.dumps(request.get("tools")) + "".join(map(render, request["messages"]))
        answer = render(reply)
        cached = len(commonprefix([self.cache, prompt]))  # noqa: RUF071 (text, not paths)
        self.calls += 1
        self.read += len(prompt) - cached
        self.written += len(answer)
        self.cache = prompt + answer
        self.log.append(f"=== Call {self.calls}: {cached} characters were cached\n{self.cache[cached:]}")


def render(message: Json) -> str:
    """Stands in for a chat template. Like one, it ignores call ids and the spacing of the arguments."""
    text = f"\n<{message['role']}>{text_of(message)}"
    for call in message.get("tool_calls") or []:
        arguments = json.loads(call["function"]["arguments"])
        text += f"\n{call['function']['name']} {json.dumps(arguments, sort_keys=True)}"
    return text
