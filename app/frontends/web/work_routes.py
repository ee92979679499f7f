"""What lies between tasks and beside them: the mode, steering, the queue, processes and commands."""

import asyncio
from typing import TYPE_CHECKING

from fastapi import APIRouter, HTTPException

from ...core.config import load_settings
from ...core.errors import ToolError
from ...session import MODES, Conversation, Session, Waiting, own_commands
from .. import commands
from .bodies import (
    Accepted,
    Command,
    Compacted,
    Focus,
    InEffect,
    ModeInfo,
    NewMode,
    Output,
    OwnCommand,
    ProcessInfo,
    Typed,
    WindowUse,
)
from .hub import Root, TheChannel, TheHub
from .positions import end_of, stored_items

if TYPE_CHECKING:
    from ...session import Process

router = APIRouter()
_ONE = "/conversations/{conversation_id}"


@router.get("/status")
async def read_status(hub: TheHub, root: Root, conversation_id: str | None = None) -> InEffect:
    """The mode and the model that the next task gets, in that conversation or in a new one."""
    flags = (await hub.channel(conversation_id)).session.flags if conversation_id else hub.flags
    settings = await asyncio.to_thread(load_settings, root, flags)
    return InEffect(mode=settings.mode, model=settings.chat_model)


@router.get(f"{_ONE}/window")
def read_window(channel: TheChannel) -> WindowUse:
    """How much of the model's window the conversation fills. It asks the model server for the size."""
    tokens, window = channel.session.window_use()
    return WindowUse(context_tokens=tokens, context_window=window)


@router.get(f"{_ONE}/mode")
def read_mode(channel: TheChannel) -> ModeInfo:
    """How much is asked in this conversation."""
    mode = channel.session.mode
    return ModeInfo(mode=mode, description=MODES[mode])


@router.put(f"{_ONE}/mode")
def switch_mode(hub: TheHub, channel: TheChannel, body: NewMode) -> ModeInfo:
    """From the next question on, until the server stops. A question that is open still needs its answer."""
    channel.session.switch_mode(body.mode)
    hub.keep(channel)
    return read_mode(channel)


@router.post(f"{_ONE}/think")
def think(hub: TheHub, channel: TheChannel, body: Typed) -> list[str]:
    """`on` or `off`, from the next task on, until the server stops. Empty text only asks. Returns lines."""
    lines = commands.think(channel.session, body.text.strip(), str)
    hub.keep(channel)
    return lines


@router.post("/read-ahead", status_code=202)
async def read_ahead(hub: TheHub, root: Root, conversation_id: str | None = None) -> None:
    """Call it when the user begins to type a task. A local server then reads what will come before it."""
    if hub.running():
        return
    channel = await hub.channel(conversation_id) if conversation_id else hub.open(Conversation.new(root))
    channel.session.read_ahead()


@router.post(f"{_ONE}/steer", status_code=202)
async def steer(channel: TheChannel, body: Typed) -> list[str]:
    """Words for the model's next step. If the task ends first, they stay `unread`. Returns what waits."""
    return await channel.add(body.text, steers=True)


@router.post(f"{_ONE}/queue", status_code=202)
async def queue(channel: TheChannel, body: Typed) -> list[str]:
    """A task to start once this one has ended, or now if none is running. Returns what waits."""
    return await channel.add(body.text, steers=False)


@router.get(f"{_ONE}/queue")
def read_queue(channel: TheChannel) -> list[str]:
    """The tasks that wait, and steering that the model has not read."""
    return channel.session.queued()


@router.delete(f"{_ONE}/queue")
def clear_queue(channel: TheChannel) -> list[str]:
    """Drops them, and returns them."""
    return channel.session.clear_queue()


@router.get(f"{_ONE}/waiting")
def list_waiting(channel: TheChannel) -> list[Waiting]:
    """The queue, with each entry's kind: `steer`, `unread`, `task`, or `paused` after a failure or a stop."""
    return channel.session.waiting()


@router.delete(f"{_ONE}/waiting/{{entry_id}}")
async def take_back(channel: TheChannel, entry_id: str) -> Typed:
    """Drops one entry, and returns its text."""
    if (text := await channel.take_back(entry_id)) is None:
        raise HTTPException(404, "That no longer waits. It has been read, started or taken back.")
    return Typed(text=text)


@router.post(f"{_ONE}/compact")
async def compact(channel: TheChannel, body: Focus | None = None) -> Compacted:
    """The model sums up, and later tasks read that in place of the earlier turns. `cancel` stops it."""
    return Compacted(summary=await channel.compact(body.focus if body else ""))


@router.post(f"{_ONE}/fork", status_code=201)
async def fork(hub: TheHub, channel: TheChannel) -> Accepted:
    """A new conversation with this one's turns, mode and thinking switch. This one stays as it is."""
    copy = await asyncio.to_thread(channel.session.fork)
    hub.keep(forked := hub.open(copy))
    forked.session.flags.update(channel.session.flags)
    items = await asyncio.to_thread(stored_items, copy)
    return Accepted(conversation_id=copy.id, last_event_id=str(end_of(items)))


@router.post(f"{_ONE}/run")
def run_command(channel: TheChannel, body: Command) -> Output:
    """Runs your own command, with no sandbox. The model sees its output with the next task."""
    return Output(output=channel.session.run_command(body.command))


@router.get(f"{_ONE}/processes")
def list_processes(channel: TheChannel) -> list[ProcessInfo]:
    """The conversation's background processes."""
    return [
        ProcessInfo(
            id=each.number,
            command=each.command,
            state=each.state,
            addresses=[served.url for served in each.served()],
        )
        for each in channel.session.processes()
    ]


@router.get(f"{_ONE}/processes/{{number}}")
def read_process(channel: TheChannel, number: int) -> Output:
    """The end of its output."""
    return Output(output=_process(channel.session, number).output(only_new=False))


@router.delete(f"{_ONE}/processes/{{number}}", status_code=204)
def stop_process(channel: TheChannel, number: int) -> None:
    """Stops it."""
    _process(channel.session, number).stop()


@router.get("/commands")
def list_commands(root: Root) -> list[OwnCommand]:
    """The user's own commands and skills. Send one to /chat as `/NAME ARGUMENTS`."""
    return [OwnCommand(name=name, description=text) for name, text in own_commands(root).items()]


def _process(session: Session, number: int) -> "Process":
    try:
        return session.process(number)
    except ToolError as error:
        raise HTTPException(404, str(error)) from None
