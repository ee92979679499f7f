"""Works on the index while the user types, so that the next task finds it ready."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core.ahead import GRACE_SECONDS
from ..core.errors import Cancelled, MiniCursorError
from ..core.scope import Scope, entered
from ..project.index import background, vectors
from ..project.index.embedder import Embedder
from ..project.index.refresh import catch_up
from ..project.index.store import open_store
from ..project.workspace.giving_way import YieldingThread
from .codebase_indexer import scale_warning

_POLL_SECONDS = 0.1

_started: dict[Path, threading.Event] = {}
"""The cancel flag of the work that began since the last task, by workspace."""
_tasks: list[object] = []
_lock = threading.Lock()


def is_task_running() -> bool:
    return bool(_tasks)


def index_ahead(scope: Scope) -> None:
    """Returns at once. It acts once between two tasks, and never during one, so each key may call it."""
    with _lock:
        if not _tasks and scope.root not in _started:
            unseen = Scope(scope.root, scope.flags)
            _started[scope.root] = unseen.cancel
            YieldingThread(scope.root, lambda: _work(unseen), unseen.cancel).start()


@contextmanager
def during_task() -> Iterator[None]:
    """Hangs up on the embedding model, so that the chat model has the server. The word index goes on."""
    with _lock:
        _tasks.append(mark := object())
        while _started:
            _started.popitem()[1].set()
    try:
        yield
    finally:
        _tasks.remove(mark)


def _work(scope: Scope) -> None:
    try:
        with entered(scope):
            if not scale_warning(scope.root):
                _index_words(scope)
                _embed(scope)
    except (MiniCursorError, Cancelled):  # A search meets the same error, and reports it.
        logging.getLogger("mini_cursor").debug("Indexing ahead ended early", exc_info=True)


def _index_words(scope: Scope) -> None:
    if not background.is_running(scope.root):
        with open_store(scope.root) as store:
            if not catch_up(store):
                background.start(scope.root)
    while background.is_running(scope.root):
        if scope.cancel.wait(_POLL_SECONDS):
            raise Cancelled


def _embed(scope: Scope) -> None:
    if (seconds := scope.settings.embed_seconds) and not scope.cancel.wait(GRACE_SECONDS):
        embedder = Embedder.connect(scope.settings)
        if embedder.model.is_local:  # Code never leaves the machine unseen.
            vectors.fill(scope.root, embedder, seconds=seconds)
