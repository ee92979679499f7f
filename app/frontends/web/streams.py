"""A conversation's events as Server-Sent Events."""

import json
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

from fastapi.responses import StreamingResponse
from fastapi.sse import KEEPALIVE_COMMENT, format_sse_event

from ...session import Record
from .channel import Channel
from .positions import PATTERN, Position


class EventStream(StreamingResponse):
    """FastAPI's own class needs the route to be a generator, which could not refuse a request."""

    media_type = "text/event-stream"


_EVENT_SCHEMA = {
    "type": "object",
    "required": ["event", "data", "id"],
    "properties": {
        "event": {"type": "string", "description": "The `type` in its data."},
        "data": {"type": "string", "contentMediaType": "application/json"},
        "id": {"type": "string", "pattern": PATTERN, "description": "Can come back as `Last-Event-ID`."},
    },
}
STREAM: dict[str, Any] = {
    # Given `EventStream` here, FastAPI would describe each event as a bare string.
    "response_class": StreamingResponse,
    "response_description": "Server-Sent Events. The header `X-Conversation-Id` names their conversation.",
    "responses": {200: {"content": {EventStream.media_type: {"itemSchema": _EVENT_SCHEMA}}}},
}
"""Describes a route that streams."""


def event_stream(channel: Channel, seen: Position, *, one_task: bool = False) -> EventStream:
    headers = {"X-Conversation-Id": channel.conversation.id, "X-Accel-Buffering": "no"}
    return EventStream(_lines(channel, seen, one_task), headers=headers)


def for_client(record: Record, conversation_id: str) -> Record:
    """As `run --json` prints it, and with the conversation's id where a client will need it."""
    named = {"conversation_id": conversation_id} if record["type"] in ("start", "approval") else {}
    return {name: value for name, value in record.items() if value is not None} | named


async def _lines(channel: Channel, seen: Position, one_task: bool) -> AsyncIterator[bytes]:
    async with aclosing(channel.feed.follow(seen)) as items:
        async for item in items:
            if item is None:
                yield KEEPALIVE_COMMENT
                continue
            kind, data = item.record["type"], json.dumps(for_client(item.record, channel.conversation.id))
            yield format_sse_event(event=kind, data_str=data, id=str(item.end))
            if one_task and kind == "done":
                return
