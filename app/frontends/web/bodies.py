"""What requests and responses hold."""

import json
from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, JsonValue

from ...schemas.events import Approval
from ...schemas.task import Mode, TaskType
from .asides import Aside
from .stored_state import State


def _storable(value: Any) -> Any:
    try:
        json.dumps(value, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise ValueError("it holds half of a surrogate pair") from None
    return value


Text = Annotated[str, AfterValidator(_storable)]
Values = Annotated[dict[str, JsonValue], AfterValidator(_storable)]


class Body(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Problem(Body):
    detail: str
    """The cause and, where there is one, the next step."""


class About(Body):
    name: str
    version: str
    workspaces: list[str]
    """Empty without the token."""
    openapi: str
    routes: list[str]


class Chat(Body):
    query: Text
    """What to answer or change."""
    images: list[str] = []
    """Each as base64, or as a `data:` URL."""
    system_prompt: Text | None = None
    """Instructions for this task, in place of the setting of that name."""
    workspace: Text | None = None
    """One of the server's folders. By default the conversation's, or the first."""
    conversation_id: Text | None = None
    """Goes on with that conversation. By default a new one begins."""
    task_type: TaskType | None = None
    """Names the route."""


class Reply(Body):
    id: str
    """The `id` of the `approval` event."""
    answer: Text
    """`yes`, `no`, one of the question's `options`, or feedback for the model."""
    note: Text = ""
    """Words for the model beside a choice."""


class Accepted(Body):
    conversation_id: str
    last_event_id: str
    """What follows from this request comes after this event."""


class Summary(Body):
    id: str
    title: str
    workspace: str
    updated: datetime
    state: State
    """`waiting` is at a question, and `stopped` can be resumed."""


class History(Summary):
    question: Approval | None
    events: list[dict[str, Any]]
    last_event_id: str
    turns: list[str]
    """The ids of its runs, without those that a rewind has taken back."""
    asides: list[Aside]
    can_go_forward: bool
    is_elsewhere: bool
    """Another process runs its task. It can be steered from here, but not stopped."""
    damage: str | None
    """Names the log and the line, if part of it cannot be read."""


class Activity(Body):
    changed: float


class Restored(Body):
    run_id: str
    files: list[str]
    conflicts: list[str]
    """Files that someone has edited since. They were left alone."""
    removed: list[str]
    """Those of `files` that are gone now."""
    copies: str
    """The folder with copies of the files that changed while a command ran, if there are any."""
    is_held: bool
    """Nothing was changed: there are conflicts, or the files were that way already. `partial` goes on."""
    is_held_by_task: bool
    """The conflicts come from another task, or from its undo, and not from the user's edits."""
    moved_conversation: bool
    """The conversation went back, or forward again, with the files."""
    advice: str
    """What did not move with the files: installed packages, and git's commits."""


class Typed(Body):
    text: Text


class Focus(Body):
    focus: Text = ""
    """What the summary must keep above all."""


class Compacted(Body):
    summary: str


class NewMode(Body):
    mode: Text
    """`plan`, `ask` or `auto`."""


class ModeInfo(Body):
    mode: Mode
    description: str


class InEffect(Body):
    mode: Mode
    model: str


class WindowUse(Body):
    context_tokens: int
    """An estimate of what the next task begins with."""
    context_window: int


class SavedImage(Body):
    path: str


class Command(Body):
    command: Text


class Output(Body):
    output: str


class ProcessInfo(Body):
    id: int
    command: str
    state: str
    """`running`, `stopped`, or how it ended."""
    addresses: list[str]
    """Where its servers can be opened."""


class OwnCommand(Body):
    name: str
    description: str


class Markdown(Body):
    text: Text


class Rendered(Body):
    html: str


class Code(Body):
    path: Text
    """Its ending names the language."""
    pieces: list[Text]


class FoundFile(Body):
    path: str
    mention: str
    """As it is written in a task."""


class FilePage(Body):
    path: str
    lines: list[str]
    total_lines: int
