"""Drives one conversation's session for HTTP clients. A task belongs to no connection."""

import asyncio
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from fastapi import HTTPException

from ...core.errors import Cancelled, MiniCursorError
from ...core.exits import describe_error
from ...schemas.events import Approval, Done, Error, Event, Notice, Progress, Route, Start
from ...schemas.task import TaskType
from ...session import Conversation, Record, Session
from ..bridge import Bridge
from ..commands import refuse_stray_command
from .feed import Feed
from .positions import Position, end_of, stored_items
from .stored_state import awaited_question, last_system_prompt
from .turns import Turns


class _Waiting(Notice):
    """Said by the server, so it is not in the log."""


class Channel:
    def __init__(self, conversation: Conversation, flags: dict[str, Any], turns: Turns) -> None:
        self.conversation, self._turns = conversation, turns
        self._bridge = Bridge()
        self.session = Session(conversation, self._heard, flags=flags, progress=True)
        self.feed = Feed(conversation, self._is_waiting)
        self._deciding = asyncio.Lock()
        self._stop = threading.Event()
        self._work: asyncio.Task[None] | None = None
        self._next: asyncio.Task[None] | None = None
        self._ending = False
        self._system_prompt: str | None = None

    async def send(self, task: str, task_type: TaskType | None, system_prompt: str | None) -> Position:
        """Returns the place in the events after which this task's begin."""

        def prepare() -> Callable[[], object]:
            if self._is_waiting():
                raise HTTPException(409, "This conversation waits at a question. Answer it, or cancel.")
            refuse_stray_command(self.conversation.root, task)
            self._use(system_prompt)
            return lambda: self.session.send(task, task_type)

        return await self._start(prepare)

    async def answer(self, question_id: str, reply: str, note: str) -> Position:
        def prepare() -> Callable[[], object]:
            question = self.session.open_question()
            if question is None or question.id != question_id:
                raise HTTPException(409, "That question is not open. It may have been answered already.")
            if question.kind != "clarify":  # The answer to the model's question may be a path, such as /tmp.
                refuse_stray_command(self.conversation.root, reply)
            return lambda: self._go_on(lambda: self.session.answer(question, reply, note))

        return await self._start(prepare, {"type": "answer", "id": question_id, "content": reply})

    async def resume(self, correction: str) -> Position:
        def prepare() -> Callable[[], object]:
            if not self.session.unfinished_task():
                raise HTTPException(409, "This conversation has no unfinished task.")
            return lambda: self._go_on(lambda: self.session.resume(correction))

        return await self._start(prepare)

    async def compact(self, focus: str) -> str:
        """Holds the conversation as a task does, so that none starts meanwhile and `cancel` stops it."""
        async with self._deciding:
            await self._require_idle()
            await self._begin()
        try:
            return await asyncio.to_thread(self.session.compact, focus)
        except Cancelled:
            raise HTTPException(409, "It was stopped. The conversation is as it was.") from None
        finally:
            self._end()

    async def add(self, text: str, *, steers: bool) -> list[str]:
        await asyncio.to_thread(refuse_stray_command, self.conversation.root, text)
        if steers:
            await asyncio.to_thread(self._steer, text)
        else:
            await asyncio.to_thread(self.session.queue, text)
            await self._start_next()
        return await asyncio.to_thread(self.session.queued)

    def _steer(self, text: str) -> None:
        if not self.session.unfinished_task():
            raise HTTPException(409, "No task is running, so there is none to steer. Send it as a task.")
        self.session.steer(text)

    async def take_back(self, entry_id: str) -> str | None:
        async with self._deciding:
            return await asyncio.to_thread(self.session.take_back, entry_id)

    async def _start_next(self) -> None:
        def prepare() -> Callable[[], object]:
            if (task := self.session.next_task()) is None:
                raise HTTPException(409, "No task is due.")
            return lambda: self.session.send(task)

        with suppress(HTTPException, MiniCursorError):
            await self._start(prepare)

    async def cancel(self) -> None:
        def prepare() -> Callable[[], object]:
            if not self._is_waiting():
                raise HTTPException(409, "No task is running in this conversation.")
            return self.session.leave

        async with self._deciding:
            if self.interrupt():
                return
        await self._start(prepare)

    def interrupt(self) -> bool:
        """False if no task is at work."""
        if at_work := self.feed.live and not self._ending:
            self._stop.set()
            self.session.cancel()
        return at_work

    async def finished(self) -> None:
        if self._work:
            await asyncio.wait([self._work])

    async def settled(self) -> None:
        """A client may act on a question or a receipt before the thread that sent it has tidied up."""
        if self._ending:
            await self.finished()

    async def _start(
        self, prepare: Callable[[], Callable[[], object]], first: Record | None = None
    ) -> Position:
        """Returns at the action's first event, so that an error before that is the request's error."""
        began = asyncio.get_running_loop().create_future()
        async with self._deciding:
            await self._require_idle()
            action = await asyncio.to_thread(prepare)
            position = await self._begin()
            self._work = asyncio.create_task(self._relay(action, first, began))
        await asyncio.shield(began)
        return position

    async def _require_idle(self) -> None:
        await self.settled()
        if self.feed.live:
            raise HTTPException(409, "A task is running in this conversation. Wait for it, or cancel it.")

    async def _begin(self) -> Position:
        position = end_of(await asyncio.to_thread(stored_items, self.conversation))
        self._stop.clear()
        self._ending = False
        self.feed.begin(position)
        return position

    def _end(self) -> None:
        self.feed.end()
        if not self._stop.is_set() and self.session.queued():
            self._next = asyncio.create_task(self._start_next())

    async def _relay(
        self, action: Callable[[], object], first: Record | None, began: asyncio.Future[None]
    ) -> None:
        """`first` is a record that the session logs before its events, and tells no listener of."""
        try:
            async for event in self._bridge.events(lambda: self._perform(action)):
                if first and not isinstance(event, _Waiting):
                    self.feed.add(first)
                    first = None
                self.feed.add(
                    event.model_dump(mode="json"), logged=not isinstance(event, Progress | _Waiting)
                )
                if not began.done():
                    began.set_result(None)
        except Exception as error:
            logging.getLogger("mini_cursor").debug("A task failed", exc_info=error)
            if not began.done():
                began.set_exception(error)
            elif not self._ending:
                self.feed.add(Error(content=describe_error(error)).model_dump(), logged=False)
        finally:
            self._end()

    def _perform(self, action: Callable[[], object]) -> None:
        half_done = False
        try:
            action()
            if self._stop.is_set() and self._is_waiting():
                self.session.leave()
        finally:
            # With nothing written yet, a question that nobody answers must not hold up other tasks.
            with suppress(MiniCursorError):
                half_done = self._is_waiting() and bool(self.session.changes())
            if half_done:
                self._turns.park(self.conversation.id, self._is_waiting)
            else:
                self._turns.leave(self.conversation.id)

    def _use(self, system_prompt: str | None) -> None:
        self._system_prompt = system_prompt
        self.session.flags["system_prompt"] = system_prompt

    def _go_on(self, action: Callable[[], object]) -> object:
        """With the unfinished task, which an earlier server may have begun."""
        self._use(last_system_prompt(self.conversation))
        return action() if not self.conversation.is_writing() or self._take_turn() else self.session.leave()

    def _take_turn(self) -> bool:
        def say(other: str) -> None:
            title = Conversation(other, self.conversation.root).title()
            self._bridge(_Waiting(content=f"Waiting for another task in this folder to end: {title}"))

        return self._turns.take(self.conversation.id, say, self._stop)

    def _heard(self, event: Event) -> None:
        """Called in the task's own thread, which waits here for its turn."""
        self._ending = self._ending or isinstance(event, Approval | Done)
        self._bridge(event)
        if isinstance(event, Start) and self._system_prompt is not None:
            self.conversation.append({"type": "system_prompt", "content": self._system_prompt})
        if isinstance(event, Route) and event.task_type != "analysis":
            self._take_turn()
        if self._stop.is_set():
            self.session.cancel()  # The session forgets a cancel that came before it had begun.

    def _is_waiting(self) -> bool:
        return awaited_question(self.session) is not None
