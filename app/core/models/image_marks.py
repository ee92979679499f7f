"""In a transcript, an image is a short mark that names a stored file. Only a request holds its bytes."""

import base64
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage, ToolMessage

from ..images import Scaled, digest_of
from ..paths import workspace_state_dir
from ..storage import write_private

MARK = re.compile(r"\[image ([0-9a-f]{16}-(\d{1,4})x(\d{1,4})\.(png|jpeg))\]")
PIXELS_PER_TOKEN = 28 * 28
"""As in Qwen2.5-VL and Mistral. Most other models take fewer tokens."""
LEAST_TOKENS = 256
"""Gemma takes this many for an image of any size."""
MOST_TOKENS = 1536
_UNSEEN = "(an image, which this model cannot see)"
_GONE = "(an image, which is no longer stored)"


def images_folder(root: Path) -> Path:
    return workspace_state_dir(root) / "images"


def stored(root: Path, image: Scaled) -> str:
    """Keeps the image beside the workspace's conversations, and returns its mark."""
    name = f"{digest_of(image.data)}-{image.width}x{image.height}.{image.suffix}"
    write_private(images_folder(root) / name, image.data)
    return f"[image {name}]"


def image_tokens(text: str) -> int:
    """What the images that `text` marks take of the window."""
    sizes = (int(mark[2]) * int(mark[3]) for mark in MARK.finditer(text))
    return sum(min(max(math.ceil(size / PIXELS_PER_TOKEN), LEAST_TOKENS), MOST_TOKENS) for size in sizes)


def has_images(messages: Sequence[BaseMessage]) -> bool:
    return any(MARK.search(message.text) for message in messages)


def without_images(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    return [_with_content(message, MARK.sub(_UNSEEN, message.text)) for message in messages]


def with_images_after_results(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Most servers take no image in a tool's result, so a user message follows the results with them."""
    sent: list[BaseMessage] = []
    waiting: list[str] = []
    for message in messages:
        if isinstance(message, ToolMessage):
            waiting += [f"Image from {message.name}: {mark[0]}" for mark in MARK.finditer(message.text)]
            message = _with_content(message, MARK.sub("(the image follows)", message.text))
        elif waiting:
            is_users = isinstance(message, HumanMessage)
            # Many chat templates refuse two user messages in a row.
            sent.append(HumanMessage("\n\n".join([*waiting, message.text] if is_users else waiting)))
            waiting = []
            if is_users:
                continue
        sent.append(message)
    return [*sent, HumanMessage("\n\n".join(waiting))] if waiting else sent


def with_image_data(message: BaseMessage, root: Path) -> BaseMessage:
    """Each image takes its mark's place, so that all before it stays in the server's cache."""
    if not (isinstance(message, HumanMessage) and MARK.search(message.text)):
        return message
    return _with_content(message, [part for part in _parts(message.text, root) if part.get("text") != ""])


def _parts(text: str, root: Path) -> Iterator[dict[str, Any]]:
    done = 0
    for mark in MARK.finditer(text):
        yield {"type": "text", "text": text[done : mark.start()]}
        done = mark.end()
        try:
            data = base64.b64encode((images_folder(root) / mark[1]).read_bytes()).decode()
        except OSError:
            yield {"type": "text", "text": _GONE}
        else:
            yield {"type": "image_url", "image_url": {"url": f"data:image/{mark[4]};base64,{data}"}}
    yield {"type": "text", "text": text[done:]}


def _with_content(message: BaseMessage, content: str | list[dict[str, Any]]) -> BaseMessage:
    return message.model_copy(update={"content": content})
