"""The one event stream. Every front end shows it, and a conversation's log stores it."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field

from .approval import Question
from .finding import Finding
from .plan import ExecutionPlan
from .task import Status, TaskType

Stage = Literal["routing", "searching", "testing", "planning", "editing", "reviewing", "answering"]


class Usage(BaseModel):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0
    """Time spent waiting for the model."""


class Start(BaseModel):
    type: Literal["start"] = "start"
    run_id: str
    task: str
    workspace: str


class Route(BaseModel):
    type: Literal["route"] = "route"
    task_type: TaskType
    reasoning: str
    task: str
    """The request as the model sees it: shortened if it is over a quarter of the window."""


class Plan(BaseModel):
    type: Literal["plan"] = "plan"
    plan: ExecutionPlan


class Approval(Question):
    type: Literal["approval"] = "approval"


class Thinking(BaseModel):
    type: Literal["thinking"] = "thinking"
    content: str


class Message(BaseModel):
    type: Literal["message"] = "message"
    content: str


class ToolCall(BaseModel):
    type: Literal["tool_call"] = "tool_call"
    id: str
    name: str
    arguments: dict[str, Any]
    parent: str | None = None
    """For a sub-agent's call, and its result or failure: the id of the call that started the sub-agent."""


class ToolResult(BaseModel):
    type: Literal["tool_result"] = "tool_result"
    id: str
    name: str
    content: str
    ok: bool = True
    """False for a command that ran and did not succeed."""
    parent: str | None = None


class ToolFailure(BaseModel):
    type: Literal["tool_error"] = "tool_error"
    id: str
    name: str
    content: str
    parent: str | None = None


class Diff(BaseModel):
    type: Literal["diff"] = "diff"
    path: str
    diff: str


class CheckRun(BaseModel):
    type: Literal["check"] = "check"
    command: str
    stage: str
    """When it ran: `before` the change, `traced` to locate a fault, on a `candidate`, or `after`.

    A baseline that gave way to an edit or a command is `stopped`, and has no result.
    """
    ok: bool
    summary: str
    seconds: float = 0
    """With every repeat. 0 for a result that an earlier turn had left."""


class Review(BaseModel):
    type: Literal["review"] = "review"
    requires_changes: bool
    feedback: str


class Notice(BaseModel):
    type: Literal["notice"] = "notice"
    content: str
    said: str | None = None
    """The user's own words, whole, when the notice reports that they went to the model during a task."""

    @classmethod
    def of_user(cls, words: str) -> Self:
        return cls(content=f"You added: {words}", said=words)


class Error(BaseModel):
    type: Literal["error"] = "error"
    content: str


class RunningCheck(BaseModel):
    command: str
    last_line: str = ""
    is_over: bool = False
    """There is nothing more to show of it for now."""


class Progress(BaseModel):
    """What a run is busy with. Only a front end that asks gets it, and it is never stored."""

    type: Literal["progress"] = "progress"
    stage: Stage
    tokens_per_second: float | None = None
    """Set while the model writes."""
    context_tokens: int = 0
    """How much of the window the model call in progress fills. Both are 0 between calls."""
    context_window: int = 0
    cached_tokens: int | None = None
    """How much of the prompt the server had read before, if it says."""
    read_share: float | None = None
    """How far the server is through the prompt, from 0 to 1, if it says."""
    check: RunningCheck | None = None
    """A check may run beside a model call, so an event with this says nothing about that call."""


class Done(BaseModel):
    """The receipt that ends every run."""

    type: Literal["done"] = "done"
    status: Status
    changed_files: list[str] = []
    usage: Usage = Field(default_factory=Usage)
    summary: str = ""
    checks: list[str] = []
    """Each check that ran, with its last result."""
    not_checked: list[str] = []
    proved_by: list[str] = []
    """The tests that fail on the old code and pass on the new."""
    findings: list[Finding] = []
    """Of a review, the worst first."""
    resumable: bool = False
    """The task was stopped or lost its server, and can go on from there."""
    elapsed: float = 0
    kept_calls: list[str] = []
    """The ids of the tool calls whose changes stand."""
    diff: str = ""
    """The start and end of the change, for a follow-up to refer to."""

    def as_text(self) -> str:
        """How the run ended, as the assistant's turn of the conversation."""
        files = f"Changed: {', '.join(self.changed_files)}" if self.changed_files else ""
        return "\n".join(filter(None, [f"{self.status}: {self.summary}", files, self.diff]))


Event = Annotated[
    Start
    | Route
    | Plan
    | Approval
    | Thinking
    | Message
    | ToolCall
    | ToolResult
    | ToolFailure
    | Diff
    | CheckRun
    | Review
    | Notice
    | Error
    | Progress
    | Done,
    Field(discriminator="type"),
]
