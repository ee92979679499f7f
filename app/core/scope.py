"""What code deep in a run needs without passing it down: the folder, settings, events and cancel token."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ..schemas.events import Event, Notice, Progress, Stage, Usage
from .config import load_settings
from .errors import Cancelled
from .exits import filtered
from .paths import workspace_root
from .settings import Settings


@dataclass
class Scope:
    root: Path
    """The workspace: absolute, with links resolved."""
    flags: dict[str, Any] = field(default_factory=dict)
    run_id: str | None = None
    """None outside a run, as when a program calls a tool directly."""
    emit: Callable[[Event], None] = lambda event: None
    cancel: threading.Event = field(default_factory=threading.Event)
    usage: Usage = field(default_factory=Usage)
    said: set[str] = field(default_factory=set)
    """Notices that were already given."""
    progress: Callable[[Progress], None] = lambda event: None
    stage: Stage = "routing"
    owner: str = ""
    """The conversation or run that background processes belong to."""
    check_hosts: Sequence[str] = ()
    """What the user has let the project's checks reach."""

    def __post_init__(self) -> None:
        listener = self.emit
        self.emit = lambda event: listener(filtered(event))

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.root, self.flags)


_current: ContextVar[Scope | None] = ContextVar("mini_cursor_scope", default=None)


def current_scope() -> Scope:
    """The scope of the run in progress, or one for the current folder."""
    return _current.get() or Scope(workspace_root("."))


@contextmanager
def entered(scope: Scope) -> Iterator[Scope]:
    token = _current.set(scope)
    try:
        yield scope
    except BaseException as error:
        vars(error)["usage_so_far"] = scope.usage
        raise
    finally:
        _current.reset(token)


def showing_notices(
    root: Path, flags: Mapping[str, Any], show: Callable[[str], None]
) -> AbstractContextManager[Scope]:
    """A scope outside a run, in which only notices reach the user."""

    def listener(event: Event) -> None:
        if isinstance(event, Notice):
            show(event.content)

    return entered(Scope(root, dict(flags), emit=listener))


def spent_before(error: BaseException, otherwise: Usage | None = None) -> Usage:
    """The model time and tokens up to an error. The step that raised it could not save them."""
    usage: Usage = vars(error).get("usage_so_far") or otherwise or Usage()
    return usage


def emit(event: Event) -> None:
    if scope := _current.get():
        scope.emit(event)


def notify(text: str, *, once: bool = False) -> None:
    """Tell the user something. With `once`, the same words are not said again in this conversation."""
    scope = _current.get()
    if scope is None or (once and text in scope.said):
        return
    if once:
        scope.said.add(text)
    scope.emit(Notice(content=text))


def cancel_flag() -> threading.Event | None:
    scope = _current.get()
    return scope.cancel if scope else None


def check_cancelled() -> None:
    if (cancel := cancel_flag()) and cancel.is_set():
        raise Cancelled
