"""The graph's state. Apart from `messages` it is plain JSON, so that any checkpointer can store it.

A node returns only what it changes. That holds within a record too: `{"work": {"attempts": 0}}`.
"""

from collections.abc import Callable
from operator import or_
from pathlib import Path
from threading import Event as Flag
from typing import Annotated, Any, Literal, TypeVar, cast

from langchain_core.messages import AnyMessage
from langgraph.graph.message import add_messages

# Before Python 3.12, Pydantic makes a schema of no other TypedDict, and LangGraph's server needs one.
from typing_extensions import TypedDict

from ..history.inbox import Inbox
from ..schemas.events import Event, Progress
from ..schemas.task import Status, TaskType
from ..schemas.transcript import Call, Entry

Json = dict[str, Any]
Purpose = Literal["answer", "explore", "edit", "report", "rerun"]
LoopEnd = Literal["done", "stalled", "refused", "out_of_budget", "no_change", "cannot", "change_wanted"]
MAX_RETRIES = 3


class RunContext(TypedDict, total=False):
    """What a caller may pass as `context`. It is not checkpointed. Only the first two keys are public."""

    approve: bool | Callable[[Json], Any]
    workspace: str | Path
    attended: bool
    """Someone will answer an interrupt. By default, true unless `approve` is given."""
    can_resume: bool
    """The caller restores the files and keeps the checkpoint when the model server is lost."""
    run_id: str
    task_type: TaskType | None
    flags: Json
    emit: Callable[[Event], None]
    progress: Callable[[Progress], None]
    correction: str
    """What the user adds to a task that was stopped, as it is resumed."""
    transcript: list[Entry]
    """The conversation before this task."""
    save_transcript: Callable[[list[Entry]], None]
    cancel: Flag
    said: set[str]
    command_rules: list[str]
    """Commands allowed for the rest of the conversation."""
    earlier_runs: list[str]
    conversation_id: str
    """It owns the background processes. Without one they end with the run."""
    inbox: Inbox
    outputs: list[str]
    """Of the user's own commands, for the model to see with this task."""


class Limits(TypedDict):
    calls: int
    seconds: float
    retries: int


class Run(TypedDict, total=False):
    id: str
    workspace: str
    flags: Json
    started: float
    notices: list[str]
    """Those that are given only once."""
    limits: Limits
    """A hint from the user raises them."""
    untrusted: list[Json]
    """The repository's settings, servers and tools that wait for trust, each as `digest` and `question`."""


class Task(TypedDict, total=False):
    request: str
    """As the user wrote it."""
    text: str
    """The request, reworded where it refers to an earlier one, and cut to fit the window."""
    notes: list[str]
    """What the user has added since."""
    steered: list[str]
    """Those of the notes that were typed during the run. They grant nothing."""
    needs_code: bool
    is_route_fixed: bool
    has_asked: bool
    """The model has used its one question."""
    hints: int


class Found(TypedDict, total=False):
    """What code has found out about the task, with no model."""

    query: str
    """A hash of what the code in the transcript was retrieved for."""
    paths: list[str]
    leads: list[Json]
    """Excerpts, the likeliest place of the work first."""
    shown: list[str]
    """The places that the model has been given, as `path:start-end`."""
    hot_lines: list[list[Any]]
    """The lines that the failing tests ran, as path, line and score."""
    failure: str
    targets: list[str]
    """The failing tests that the task is about."""
    unfixed: list[str]
    """The targets of the conversation's last task, if that failed."""
    presumed: list[str]
    """Failing tests that the task does not point at, but which run the code that it describes."""
    witness: Json | None
    example: Json | None
    """The draft of the user's own example, while it waits to check a capable model's work."""
    lesson: str
    """What a witness showed before it was dropped."""


class Checks(TypedDict, total=False):
    allowed: list[Json]
    declined: list[str]
    """The labels of checks that the user did not allow."""
    kept_in_sandbox: list[str]
    whole_suite: bool | None
    """Whether the user wants all of a slow suite run. None until asked."""
    baseline: dict[str, Json]
    results: list[Json]
    """After the change, each compared with its baseline."""
    receipt: list[str]
    tested: str
    """The fingerprint of the code that `results` are about."""


class Permit(TypedDict, total=False):
    """What the user has allowed."""

    proposal: list[Call]
    """The edit whose diff is shown with the plan."""
    proposal_diff: str
    by_person: bool
    """A person read the plan, which `--yes` does not."""
    each_edit: bool
    """The user wants to see each edit before it is made."""
    has_refused: bool
    writable: list[str]
    tests_to_update: list[str]
    renames: dict[str, str]
    formatters: list[str]


class Work(TypedDict, total=False):
    """How far the executor has come."""

    strategy: Literal["tools", "rewrite"]
    steps: list[list[str]]
    """The files of each step that has not begun."""
    files: list[str]
    """The files that the current step has yet to write."""
    step_start: int
    """The journal's position when the current step began."""
    commands: dict[str, str]
    """The commands that were tried, the latest last, each with why it failed, or nothing."""
    unknown_commands: list[str]
    stale_commands: list[str]
    """The plan's commands that succeeded before a retry, and are not repeated after it."""
    undone: list[str]
    """Planned files for which the rewrite had no usable edit."""
    goal: list[str]
    """The failing tests that judge the next candidate."""
    tried: list[str]
    slow: list[Call]
    """Candidates under which a failing test ran out of time. They are tried again last, with more of it."""
    attempts: int
    exhausted: bool
    """Another pass could do no better."""
    cut_short: bool
    """The budget ran out before the executor had finished."""


class Loop(TypedDict, total=False):
    """What the tool loop is to do, and how it ended."""

    purpose: Purpose | None
    """With None the model is not called: the loop only makes `calls`, and stops at the first that fails."""
    instruction: str
    calls: list[Call]
    end: LoopEnd | None
    text: str
    """The model's last words."""


class Outcome(TypedDict, total=False):
    verdict: Json | None
    closest: Json | None
    """The failed attempt that came closest: its `distance`, `position`, `verdict` and `receipt`."""
    answer: str
    findings: list[Json]
    summary: str
    keep: bool
    """The user wants a failed attempt kept."""


class InputState(TypedDict):
    messages: Annotated[list[AnyMessage], add_messages]


class OutputState(TypedDict, total=False):
    messages: Annotated[list[AnyMessage], add_messages]
    task_type: TaskType
    current_plan: Json | None
    approved: bool
    review_feedback: str
    requires_changes: bool
    retry_count: int
    status: Status | None
    """A node that sets it ends the run."""
    changed_files: list[str]
    proved_by: list[str]


class AgentState(OutputState, total=False):
    run: Annotated[Run, or_]
    usage: Json
    task: Annotated[Task, or_]
    transcript: list[Entry]
    found: Annotated[Found, or_]
    checks: Annotated[Checks, or_]
    permit: Annotated[Permit, or_]
    work: Annotated[Work, or_]
    loop: Annotated[Loop, or_]
    outcome: Annotated[Outcome, or_]


Update = AgentState
State = TypeVar("State", bound=AgentState)
_RECORDS = {"run": Run, "task": Task, "found": Found, "checks": Checks}
_RECORDS |= {"permit": Permit, "work": Work, "loop": Loop, "outcome": Outcome}


def merged(first: State, *updates: Update) -> State:
    """A state or an update with further updates applied, as LangGraph applies them."""
    result: Json = dict(first)
    for update in updates:
        for key, value in update.items():
            result[key] = result.get(key, {}) | value if key in _RECORDS else value
    return cast("State", result)


def ended(status: Status, summary: str) -> Update:
    return {"status": status, "outcome": {"summary": summary}}


def new_loop(purpose: Purpose | None, instruction: str = "", calls: list[Call] | None = None) -> Update:
    return {"loop": Loop(purpose=purpose, instruction=instruction, calls=calls or [], end=None, text="")}


def fresh_state() -> Update:
    """The public keys and the records as they are when a task begins. Nothing carries over from the last."""
    records = {
        key: {name: _empty(hint) for name, hint in record.__annotations__.items()}
        for key, record in _RECORDS.items()
    }
    public: Update = {
        "task_type": "analysis",
        "current_plan": None,
        "approved": False,
        "review_feedback": "",
        "requires_changes": False,
        "retry_count": 0,
        "status": None,
        "changed_files": [],
        "proved_by": [],
    }
    return merged(public, cast("Update", records))


def _empty(hint: Any) -> Any:
    kind = getattr(hint, "__origin__", hint)
    return kind() if kind in (str, int, float, bool, list, dict) else None
