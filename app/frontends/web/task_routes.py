"""Sending a task, seeing it through, and reading conversations."""

import asyncio
from datetime import UTC, datetime
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Query

from ...core.images import decoded, save_pasted
from ...session import Conversation
from .asides import stored_asides
from .bodies import Accepted, Activity, Chat, History, Reply, Summary, Typed
from .hub import Root, TheChannel, TheHub
from .positions import PATTERN, Position, end_of, stored_items
from .stored_state import State, stored_state
from .streams import STREAM, EventStream, event_stream, for_client

router = APIRouter()
_ONE = "/conversations/{conversation_id}"


@router.post("/chat", **STREAM)
async def chat(hub: TheHub, body: Chat) -> EventStream:
    """Start a task and stream its events, up to `done`. At an `approval` the stream waits for the answer."""
    root = await asyncio.to_thread(hub.workspace, body.workspace)
    named = body.conversation_id
    channel = await hub.channel(named) if named else hub.open(Conversation.new(root))
    if body.workspace and channel.conversation.root != root:
        raise HTTPException(409, f"That conversation belongs to {channel.conversation.root}.")
    paths = await asyncio.to_thread(lambda: [str(save_pasted(decoded(each))) for each in body.images])
    position = await channel.send("\n".join([body.query, *paths]), body.task_type, body.system_prompt)
    return event_stream(channel, position, one_task=True)


@router.get("/conversations")
async def list_conversations(
    hub: TheHub,
    root: Root,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
    offset: Annotated[int, Query(ge=0, le=1_000_000)] = 0,
    search: Annotated[str, Query(max_length=500, description="Words in the tasks or answers.")] = "",
) -> list[Summary]:
    """A workspace's conversations, the latest first. Those from the terminal are among them."""
    running = hub.running()

    def summaries() -> list[Summary]:
        matching = (each for each in Conversation.recent(root) if each.mentions(search))
        found = islice(matching, offset, offset + limit)
        return [_summary(each, "running" if each.id in running else stored_state(each)[0]) for each in found]

    return await asyncio.to_thread(summaries)


@router.post("/conversations", status_code=201)
async def begin_conversation(hub: TheHub, root: Root) -> Accepted:
    """One with no task yet, for `run`. It is stored once something has happened in it."""
    return Accepted(conversation_id=hub.open(Conversation.new(root)).conversation.id, last_event_id="0.0")


@router.get("/activity")
async def read_activity(hub: TheHub) -> Activity:
    """Cheap to poll. It changes whenever a task of this server's starts, asks or ends."""
    return Activity(changed=hub.last_change())


@router.get(_ONE)
async def read_conversation(channel: TheChannel) -> History:
    """How it stands, and its events so far."""
    await channel.settled()
    conversation, running = channel.conversation, channel.feed.live

    def history() -> History:
        state, question = ("running", None) if running else stored_state(conversation)
        items = stored_items(conversation)
        return History(
            **dict(_summary(conversation, state)),
            question=question,
            events=[for_client(item.record, conversation.id) for item in items],
            last_event_id=str(end_of(items)),
            turns=list(conversation.turns()),
            asides=stored_asides(conversation),
            can_go_forward=bool(conversation.open_rewinds()),
            is_elsewhere=state == "running" and not running,
            damage=conversation.damage(),
        )

    return await asyncio.to_thread(history)


@router.get(f"{_ONE}/events", **STREAM)
async def follow_conversation(
    channel: TheChannel, last_event_id: Annotated[str | None, Header(pattern=PATTERN)] = None
) -> EventStream:
    """Reattach: all events after `Last-Event-ID`, or from the start, for as long as a task runs or waits."""
    return event_stream(channel, Position.parse(last_event_id))


@router.post(f"{_ONE}/answer", status_code=202)
async def answer(channel: TheChannel, body: Reply) -> Accepted:
    """Answer the open question. The task goes on in the streams that follow it."""
    position = await channel.answer(body.id, body.answer, body.note)
    return Accepted(conversation_id=channel.conversation.id, last_event_id=str(position))


@router.post(f"{_ONE}/cancel", status_code=204)
async def cancel(channel: TheChannel) -> None:
    """Stop the task that runs or waits. It ends with a `done` event, and can be resumed."""
    await channel.cancel()


@router.post(f"{_ONE}/resume", status_code=202)
async def resume(channel: TheChannel, body: Typed | None = None) -> Accepted:
    """Go on with a task that was cancelled or killed. `text` is a correction for the model."""
    position = await channel.resume(body.text if body else "")
    return Accepted(conversation_id=channel.conversation.id, last_event_id=str(position))


def _summary(conversation: Conversation, state: State) -> Summary:
    try:
        updated = datetime.fromtimestamp(conversation.log.stat().st_mtime, UTC)
    except OSError:
        raise HTTPException(404, "That conversation's log is gone.") from None
    return Summary(
        id=conversation.id,
        title=conversation.title(),
        workspace=str(conversation.root),
        updated=updated,
        state=state,
    )
