"""The graph's state. Apart from `messages` it is plain JSON, so that any checkpointer can store it."""

from collections.abc import Callable
from pathlib import Path
from threading import Event as Flag
from typing import Annotated, Any, Literal

from langchain_core.messages import AnyMessage
from langgraph.graph.message import add_messages

# Before Python 3.12, Pydantic makes a schema of no other TypedDict, and LangGraph's server needs one.
from typing_extensions import TypedDict

from ..schemas.events import Event, Progress, Usage
from ..schemas.task import Status, TaskType
from ..services.rewrite import Region
from ..services.transcript import Call, Turn

Json = dict[str, Any]
Update = dict[str, Any]
Phase = Literal["tools", "rewrite", "commands", "done"]
MAX_RETRIES = 3


class RunContext(TypedDict, total=False):
    """What a caller may pass as `context`. It is not checkpointed. Only the first two keys are public."""

    approve: bool | Callable[[Json], Any]
    workspace: str | Path
    attended: bool
    """Someone will answer an interrupt. By default, true unless `approve` is given."""
    run_id: str
    task_type: TaskType | None
    flags: Json
    emit: Callable[[Event], None]
    progress: Callable[[Progress], None]
    correction: str
    """What the user adds to a task that was stopped, as it is resumed."""
    record: Callable[[Json], None]
    """Stores what is no event in the conversation's log."""
    cancel: Flag
    said: set[str]
    command_rules: list[str]
    """Commands allowed for the rest of the conversation."""
    earlier_runs: list[str]


class InputState(TypedDict):
    messages: Annotated[list[AnyMessage], add_messages]


class OutputState(InputState):
    task_type: TaskType
    current_plan: Json | None
    approved: bool
    review_feedback: str
    requires_changes: bool
    retry_count: int
    status: Status | None
    """A node that sets it ends the run."""
    changed_files: list[str]


class AgentState(OutputState):
    # The run
    workspace: str
    run_id: str
    flags: Json
    started: float
    usage: Json
    said: list[str]
    limits: Json
    """`calls`, `seconds` and `retries`. A hint from the user raises them."""
    wishes: list[Json]
    """The repository's settings, servers and tools that wait for trust, each as `digest` and `question`."""
    # The task
    request: str
    task: str
    needs_code: bool
    earlier: str
    notes: list[str]
    hints: int
    # What is known
    instructions: str
    code: str
    shown: list[str]
    """The places that the model has been given, as `path:start-end`."""
    paths: list[str]
    leads: list[Json]
    """Excerpts, the likeliest place of the work first."""
    hot_lines: list[list[Any]]
    """The lines that the failing tests ran, as path, line and score."""
    findings: str
    failure: str
    # Checks
    checks: list[Json]
    """Those that may run."""
    declined: list[str]
    """Questions about checks that were answered no, and are not asked again."""
    baseline: dict[str, Json]
    targets: list[str]
    presumed: list[str]
    """Failing tests that the task does not point at, but which run the code that it describes."""
    goal: list[str]
    """The failing tests that judge the next candidate."""
    checked: list[Json]
    whole_suite: bool
    recheck: bool
    # Permission
    plan_feedback: str
    proposal: list[Call]
    """The edit whose diff is shown with the plan."""
    proposal_diff: str
    seen_by_person: bool
    each_edit: bool
    """The user wants to see each edit before it is made."""
    writable: list[str]
    tests_to_update: list[str]
    renames: dict[str, str]
    # The executor
    strategy: Literal["tools", "rewrite"]
    stage: Phase
    transcript: list[Turn]
    calls: list[Call]
    refusal: str
    """Why the gate refused the first of `calls`."""
    user_refused: bool
    """A person has refused a call in this run."""
    recent: list[str]
    stumbles: int
    commands: dict[str, str]
    """The commands that were tried, each with why it failed, or nothing."""
    unknown_commands: list[str]
    stale_commands: list[str]
    """Those of the plan that succeeded before a retry, and are not repeated after it."""
    regions: list[Region] | None
    undone: list[str]
    """Planned files for which the rewrite had no usable edit."""
    candidate: Call | None
    tried: list[str]
    attempts: int
    position: int
    """The place in the journal that a candidate, or a look at the old code, returns to."""
    # The outcome
    verdict: Json | None
    best: Json | None
    """The failed attempt that came closest: its `position`, `verdict` and `receipt`."""
    exhausted: bool
    """Another pass could do no better."""
    cut_short: bool
    """The budget ran out before the executor had finished."""
    receipt: list[str]
    answer: str
    summary: str
    keep: bool


def fresh_run() -> Update:
    """Every key but `messages`, as it is when a task begins: nothing carries over from the last one."""
    empty = {name: kind() for name, hint in AgentState.__annotations__.items() if (kind := _plain_kind(hint))}
    unset = dict.fromkeys(AgentState.__annotations__.keys() - empty.keys() - {"messages"})
    return empty | unset | {"task_type": "analysis", "usage": Usage().model_dump(), "stage": "done"}


def _plain_kind(hint: Any) -> type | None:
    kind = getattr(hint, "__origin__", hint)
    return kind if kind in (str, int, float, bool, list, dict) else None
