"""One conversation's events for any number of readers, who may come and go."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress

from ...session import Conversation, Record
from .positions import Item, Position, stored_items

QUIET_SECONDS = 15


class Feed:
    """A reader gets the log, then what the action in progress has sent. Positions remove the overlap."""

    def __init__(self, conversation: Conversation, is_waiting: Callable[[], bool]) -> None:
        self._conversation, self._is_waiting = conversation, is_waiting
        self._readers: set[asyncio.Queue[Item | None]] = set()
        self._recent: list[Item] = []
        self._position = Position()
        self._closed = False
        self.live = False
        self.changed = 0.0

    def begin(self, position: Position) -> None:
        self._position, self.live = position, True
        self.changed = time.time()

    def add(self, record: Record, *, logged: bool = True) -> None:
        if logged:
            self._position = self._position.after(record)
        if self._recent and not self._recent[-1].logged:
            self._recent.pop()
        self._recent.append(Item(record, self._position, logged))
        self._tell(self._recent[-1])

    def end(self) -> None:
        self._recent, self.live = [], False
        self.changed = time.time()
        self._tell(None)

    def close(self) -> None:
        self._closed = True
        self._tell(None)

    async def follow(self, seen: Position) -> AsyncGenerator[Item | None]:
        """All after `seen`, until no task runs or waits. None stands for a stretch of silence."""
        queue: asyncio.Queue[Item | None] = asyncio.Queue()
        for item in self._recent:
            queue.put_nowait(item)
        self._readers.add(queue)
        try:
            async for each in self._overlapping(queue):
                if each is None:
                    yield None
                elif fresh := each.beyond(seen):
                    seen = fresh.end
                    yield fresh
        finally:
            self._readers.discard(queue)

    async def _overlapping(self, queue: asyncio.Queue[Item | None]) -> AsyncGenerator[Item | None]:
        while not self._closed:
            # In this order, a question that is asked or answered meanwhile cannot pass for the end.
            waiting = await asyncio.to_thread(self._is_waiting)
            for item in await asyncio.to_thread(stored_items, self._conversation):
                yield item
            if not (waiting or self.live or queue.qsize()):
                return
            with suppress(TimeoutError):
                while live := await _next(queue):
                    yield live
                continue
            # The log is read again after a silence, since a terminal may have answered the question.
            yield None

    def _tell(self, item: Item | None) -> None:
        for queue in self._readers:
            queue.put_nowait(item)


async def _next(queue: asyncio.Queue[Item | None]) -> Item | None:
    async with asyncio.timeout(QUIET_SECONDS):
        return await queue.get()
