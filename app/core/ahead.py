"""Uses the time in which a local model would stand idle.

A rehearsal runs code that asks the model, in a thread that nobody sees, and keeps each reply.
A real request that is exactly the same gets that reply. Any other real request ends the rehearsal.
"""

import logging
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import Any

from ..schemas.events import Usage
from .errors import Cancelled
from .scope import Scope, check_cancelled, entered

GRACE_SECONDS = 1.0
"""The wait before a rehearsal's first request. A script answers sooner, and would gain nothing from it."""
_POLL_SECONDS = 0.1
_HANG_UP_SECONDS = 0.5

Stream = Generator[Any]


class _Reply:
    def __init__(self, request: object) -> None:
        self.request = request
        self.chunks: SimpleQueue[Any] = SimpleQueue()
        """None follows the last."""
        self.failure: Exception | None = None
        self.is_whole = False


class _Rehearsal:
    def __init__(self, scope: Scope, work: Callable[[], object]) -> None:
        self.cancel = threading.Event()
        self.replies: list[_Reply] = []
        self.is_overtaken = False
        """The real run has caught up, and makes the further requests itself."""
        self.has_asked = False
        unseen = replace(scope, emit=_ignore, progress=_ignore, cancel=self.cancel, usage=Usage(), said=set())
        self.thread = threading.Thread(target=self._run, args=(unseen, work), daemon=True)

    def _run(self, scope: Scope, work: Callable[[], object]) -> None:
        _rehearsal.set(self)
        try:
            with entered(scope):
                work()
        except (Exception, Cancelled):  # The real run meets the same error, and reports it.
            logging.getLogger("mini_cursor").debug("A rehearsal ended early", exc_info=True)

    def record(self, request: object, send: Callable[[], Stream]) -> Stream:
        self.cancel.wait(0 if self.has_asked else GRACE_SECONDS)
        with _lock:
            if self.cancel.is_set() or self.is_overtaken or _real_requests:
                raise Cancelled
            self.has_asked = True
            self.replies.append(reply := _Reply(request))
        try:
            with closing(send()) as chunks:
                for chunk in chunks:
                    reply.chunks.put(chunk)
                    yield chunk
        except Exception as error:
            reply.failure = error
            with _lock:  # A failed reply must not hide the reply to a second try.
                self.replies = [each for each in self.replies if each is not reply]
            raise
        finally:
            reply.is_whole = not self.cancel.is_set()
            reply.chunks.put(None)

    def has_reply_to(self, request: object) -> bool:
        if not self.replies or (first := self.replies[0]).request != request:
            return False
        return first.is_whole or not self.cancel.is_set()

    def replay(self, reply: _Reply) -> Stream:
        try:
            while (chunk := _next_of(reply)) is not None:
                yield chunk
        except BaseException:
            self.cancel.set()
            raise
        if reply.failure:
            raise reply.failure

    def hang_up(self) -> None:
        """Ends the request in progress. Finished replies are kept."""
        self.cancel.set()
        if self.has_asked:
            self.thread.join(_HANG_UP_SECONDS)


_rehearsal: ContextVar[_Rehearsal | None] = ContextVar("mini_cursor_rehearsal", default=None)
_by_name: dict[str, _Rehearsal] = {}
_real_requests: list[object] = []
_lock = threading.Lock()


def rehearse(name: str, scope: Scope, work: Callable[[], object]) -> None:
    """Returns at once. `work` must change nothing. A rehearsal of that name that exists already goes on."""
    with _lock:
        if name not in _by_name:
            _by_name[name] = _Rehearsal(scope, work)
            _by_name[name].thread.start()


def drop(prefix: str, *, wait: bool = False) -> None:
    """Ends and forgets the rehearsals whose names begin so."""
    with _lock:
        dropped = [_by_name.pop(name) for name in list(_by_name) if name.startswith(prefix)]
    for each in dropped:
        each.cancel.set()
        each.thread.join(None if wait else 0)


def is_rehearsing() -> bool:
    return _rehearsal.get() is not None


def streamed(request: object, send: Callable[[], Stream]) -> Stream:
    """The reply to a request, from a rehearsal or else from `send`. Equal requests compare equal."""
    if rehearsal := _rehearsal.get():
        yield from rehearsal.record(request, send)
        return
    with _real(request) as held:
        yield from held or send()


@contextmanager
def _real(request: object) -> Iterator[Stream | None]:
    held, others = None, []
    with _lock:
        _real_requests.append(mark := object())
        for each in _by_name.values():
            if held is None and each.has_reply_to(request):
                each.is_overtaken, held = True, each.replay(each.replies.pop(0))
            elif not each.is_overtaken or each.replies:  # Otherwise a real run is reading its last reply.
                others.append(each)
    try:
        for each in others:
            each.hang_up()
        yield held
    finally:
        _real_requests.remove(mark)


def _next_of(reply: _Reply) -> Any:
    while True:
        try:
            return reply.chunks.get(timeout=_POLL_SECONDS)
        except Empty:
            check_cancelled()


def _ignore(event: object) -> None:
    return None
