"""What one server holds: the workspaces that it was started with, and its conversations in use."""

import asyncio
import os
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, cast
from weakref import WeakValueDictionary

from fastapi import Depends, HTTPException, Query, Request

from ...core.errors import SetupError
from ...session import Conversation
from .at_work import work_stamp
from .channel import Channel
from .turns import Turns

_KEPT_CHANNELS = 64
_STOP_SECONDS = 3


class Hub:
    def __init__(self, roots: Sequence[Path], flags: dict[str, Any]) -> None:
        self.roots, self.flags = list(dict.fromkeys(roots)), flags
        self.turns = {root: Turns() for root in self.roots}
        self._channels: WeakValueDictionary[str, Channel] = WeakValueDictionary()
        # A channel lives while a task or reader uses it. The latest stay, to remember what was said once.
        self._latest: deque[Channel] = deque(maxlen=_KEPT_CHANNELS)
        self._switched: set[Channel] = set()
        self._stamps: list[list[object]] = []
        self._stamped = 0.0

    def workspace(self, name: str | None) -> Path:
        """The first by default, and a relative name starts from there."""
        with suppress(OSError, ValueError, RuntimeError):
            if (root := (self.roots[0] / os.path.expanduser(name or ".")).resolve()) in self.roots:  # noqa: PTH111
                return root
        raise HTTPException(403, "This server was not started with that workspace. Add it with --workspace.")

    async def channel(self, conversation_id: str) -> Channel:
        if found := self._channels.get(conversation_id):
            return found
        with suppress(SetupError):
            conversation = await asyncio.to_thread(Conversation.find, conversation_id)
            if conversation.root in self.roots:
                return self.open(conversation)
        raise HTTPException(404, "There is no such conversation in this server's workspaces.")

    def open(self, conversation: Conversation) -> Channel:
        channel = self._channels.get(conversation.id)
        if channel is None:
            channel = Channel(conversation, self.flags, self.turns[conversation.root])
            self._channels[conversation.id] = channel
            self._latest.append(channel)
        return channel

    def keep(self, channel: Channel) -> None:
        """For one whose session holds what the user has switched."""
        self._switched.add(channel)

    async def settled(self) -> None:
        """Waits for the tasks that have sent their receipt, and may still hold their folder's turn."""
        for channel in list(self._channels.values()):
            await channel.settled()

    def running(self) -> set[str]:
        return {name for name, channel in self._channels.items() if channel.feed.live}

    def last_change(self) -> float:
        """A change that another process made counts from when it is first seen here."""
        stamps = [work_stamp(root) for root in self.roots]
        if stamps != self._stamps:
            self._stamps, self._stamped = stamps, time.time()
        return max([self._stamped, *(channel.feed.changed for channel in self._channels.values())])

    async def close(self) -> None:
        """Tasks at work are cancelled, so they can be resumed. Open questions stay open."""
        channels = list(self._channels.values())
        for channel in channels:
            channel.interrupt()
        with suppress(TimeoutError):
            async with asyncio.timeout(_STOP_SECONDS):
                for channel in channels:
                    await channel.finished()
        for channel in channels:
            channel.feed.close()
            channel.session.close()


async def _hub(request: Request) -> Hub:
    return cast("Hub", request.app.state.hub)


TheHub = Annotated[Hub, Depends(_hub)]


def _root(
    hub: TheHub,
    workspace: Annotated[str | None, Query(description="One of the server's folders, or the first.")] = None,
) -> Path:
    return hub.workspace(workspace)


async def _channel(hub: TheHub, conversation_id: str) -> Channel:
    return await hub.channel(conversation_id)


Root = Annotated[Path, Depends(_root)]
TheChannel = Annotated[Channel, Depends(_channel)]
