"""One conversation's events for any number of readers, who may come and go."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress

from ...session import Conversation, Record, Run
from .at_work import run_at_work
from .positions import Item, Position, end_of, stored_items
from .titling import Titling

QUIET_SECONDS = 15
_LOOK_EVERY_SECONDS = 0.5
_ELSEWHERE = {"type": "notice", "content": "Running in a terminal or an editor.", "elsewhere": True}


class Feed:
    """A reader gets the log, then what the action in progress has sent. Positions remove the overlap."""

    def __init__(self, conversation: Conversation, is_waiting: Callable[[], bool]) -> None:
        self._conversation, self._is_waiting = conversation, is_waiting
        self._readers: set[asyncio.Queue[Item | None]] = set()
        self._recent: list[Item] = []
        self._position = Position()
        self._titling = Titling()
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
        self._recent.append(Item(self._titling.titled(record), self._position, logged))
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
        announced = None
        while not self._closed:
            # In this order, a question that is asked or answered meanwhile cannot pass for the end.
            size = self._log_size()
            elsewhere = await asyncio.to_thread(self._run_elsewhere)
            waiting = await asyncio.to_thread(self._is_waiting)
            items = await asyncio.to_thread(stored_items, self._conversation)
            for item in items:
                yield item
            if not (waiting or elsewhere or self.live or queue.qsize()):
                return
            running = None if waiting else elsewhere
            if running and running != announced:
                yield Item(_ELSEWHERE, end_of(items), logged=False)
            announced = running
            async for news in self._until_the_log_is_due(queue, size, elsewhere):
                yield news

    async def _until_the_log_is_due(
        self, queue: asyncio.Queue[Item | None], size: int, elsewhere: str | None
    ) -> AsyncGenerator[Item | None]:
        """This server's events come through the queue. Another process's are only in the log."""
        quiet_since = time.monotonic()
        while time.monotonic() - quiet_since < QUIET_SECONDS:
            with suppress(TimeoutError):
                while live := await _next(queue):
                    yield live
                    quiet_since = time.monotonic()
                return
            has_let_go = elsewhere and not Run(self._conversation.root, elsewhere).is_claimed()
            if not self.live and (has_let_go or self._log_size() != size):
                return
        yield None

    def _run_elsewhere(self) -> str | None:
        run_id = None if self.live else run_at_work(self._conversation)
        return None if self.live else run_id  # This server may have taken the run up meanwhile.

    def _log_size(self) -> int:
        with suppress(OSError):
            return self._conversation.log.stat().st_size
        return 0

    def _tell(self, item: Item | None) -> None:
        for queue in self._readers:
            queue.put_nowait(item)


async def _next(queue: asyncio.Queue[Item | None]) -> Item | None:
    async with asyncio.timeout(_LOOK_EVERY_SECONDS):
        return await queue.get()
