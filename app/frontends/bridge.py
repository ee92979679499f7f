"""Lets an async front end drive a `Session`, which blocks."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from ..schemas.events import Event


class Bridge:
    """Pass it to a `Session` as its listener. One action runs at a time."""

    def __init__(self) -> None:
        self._put: Callable[[Event | BaseException | None], None] = lambda item: None

    def __call__(self, event: Event) -> None:
        self._put(event)

    async def events(self, action: Callable[[], object]) -> AsyncIterator[Event]:
        """Runs `action` in a thread, yields its events, and raises its error. Only `cancel` stops a task."""
        loop = asyncio.get_running_loop()
        queue: asyncio.Queue[Event | BaseException | None] = asyncio.Queue()

        def put(item: Event | BaseException | None) -> None:
            with suppress(RuntimeError):  # The loop has closed, and the log still gets the event.
                loop.call_soon_threadsafe(queue.put_nowait, item)

        def work() -> None:
            try:
                action()
            except BaseException as error:
                put(error)
            else:
                put(None)

        self._put = put
        # A killed run resumes, so the process need not wait for this one before it exits.
        threading.Thread(target=work, daemon=True).start()
        while (item := await queue.get()) is not None:
            if isinstance(item, BaseException):
                raise item
            yield item
