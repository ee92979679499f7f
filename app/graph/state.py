"""The graph's state. Apart from `messages` it is plain JSON, so that any checkpointer can store it.

A node returns only what it changes. That holds within a record too: `{"work": {"ending": "done"}}`.
"""

from collections.abc import Callable
from operator import or_
from pathlib import Path
from threading import Event as Flag
from typing import Annotated, Any, TypeVar, cast

from langchain_core.messages import AnyMessage
from langgraph.graph.message import add_messages

# Before Python 3.12, Pydantic makes a schema of no other TypedDict, and LangGraph's server needs one.
from typing_extensions import TypedDict

from ..history.inbox import Inbox
from ..prompts.transcript import entry
from ..schemas.approval import Permit
from ..schemas.checks import Check, CheckResult, Ran
from ..schemas.events import Event, Progress
from ..schemas.plan import ExecutionPlan
from ..schemas.task import Ending, Status, TaskType
from ..schemas.transcript import Call, Entry
from ..services.evidence import Checked
from ..tools.errand import Errand

Json = dict[str, Any]


class RunContext(TypedDict, total=False):
    """What a caller may pass as `context`. It is not checkpointed. Only the first two keys are public."""

    approve: bool | Callable[[Json], Any]
    workspace: str | Path
    attended: bool
    """Someone will answer an interrupt. By default, true unless `approve` is given."""
    has_said_yes: Callable[[], bool]
    """A session's `--yes`, which a switch of mode takes back in mid-run."""
    answered_question: str
    """The id of the question whose answer resumes the run."""
    can_resume: bool
    """The caller keeps the checkpoint when the model server is lost or a limit is reached."""
    resumption: str
    """A new value gives a resumed task a full allowance."""
    correction: str
    """What the user adds to a task that was stopped, as it is resumed."""
    run_id: str
    task_type: TaskType | None
    flags: Json
    emit: Callable[[Event], None]
    progress: Callable[[Progress], None]
    cancel: Flag
    said: set[str]
    transcript: list[Entry]
    """The conversation before this task."""
    save_transcript: Callable[[list[Entry]], None]
    run_errand: Callable[[Errand], str]
    command_rules: list[str]
    """Commands allowed for the rest of the conversation."""
    hosts: list[str]
    """Hosts and local ports allowed for the rest of the conversation."""
    earlier_runs: list[str]
    conversation_id: str
    """The conversation owns the background processes. Without one they end with the run."""
    inbox: Inbox
    outputs: list[str]
    """The output of the user's own commands, for the model to see with this task."""


class Run(TypedDict, total=False):
    id: str
    workspace: str
    flags: Json
    started: float
    notices: list[str]
    """The notices that are given only once, and have been."""
    untrusted: list[Json]
    """The repository's settings, servers and tools that wait for trust, each as `digest` and `question`."""
    uses_tools: bool
    usage: Json
    counted_from: Json
    """The usage at which the allowance of model calls and time last began."""
    resumption: str


class Task(TypedDict, total=False):
    request: str
    notes: list[str]
    """What the user has added to the request."""
    needs_code: bool
    is_route_fixed: bool
    is_about_failing_tests: bool
    targets: list[str]
    """The failing tests that must pass for the task to count as done."""
    shown: list[str]
    """The places that the model has been given, as `path:line` or `path:start-end`."""


class Checks(TypedDict, total=False):
    allowed: list[Json]
    declined: list[str]
    """The labels of checks that the user did not allow."""
    kept_in_sandbox: list[str]
    whole_suite: bool | None
    """Whether the user wants all of a slow suite run. None until asked."""
    baseline: dict[str, Json]
    results: list[Json]
    """The checks after the change, each compared with its baseline."""
    receipt: list[str]
    tested: str
    """The fingerprint of the code that `results` are about."""
    tested_at: int
    """The journal's position when those checks ended."""


class Work(TypedDict, total=False):
    """What the planner and the executor hand on."""

    ending: Ending | None
    text: str
    """The model's last words."""
    approved_plan: Json | None
    """All that the user has approved so far. `current_plan` may be a further plan that still waits."""
    diff: str
    """The edits that the user is shown with the plan."""
    ran: list[Ran]
    interrupted: list[str]
    """The commands whose outcome is unknown."""
    is_scripted: bool
    """Code has made the calls, so the loop ends after them and asks no model."""
    is_final: bool
    """Another attempt could do no better."""


class Outcome(TypedDict, total=False):
    verdict: Json | None
    best: Json | None
    """The best attempt so far: its `faults`, `position`, `verdict` and `receipt`."""
    hints: int
    """How often the user has sent a stuck task on."""
    answer: str
    findings: list[Json]
    summary: str
    keep: bool
    """The user wants a failed attempt kept."""


class Retry(TypedDict):
    """A command that the sandbox seems to have blocked, and that the user is offered again.

    Also a call that needs a host before its first try.
    """

    call: Call
    needs: list[str]
    """The hosts and local ports to ask for. With none, the offer is to run it with no sandbox."""
    granted: list[str]
    """The hosts and local ports that were allowed for the call's earlier tries."""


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
    """A node that sets the status ends the run."""
    changed_files: list[str]
    proved_by: list[str]


class AgentState(OutputState, total=False):
    transcript: list[Entry]
    run: Annotated[Run, or_]
    task: Annotated[Task, or_]
    checks: Annotated[Checks, or_]
    permit: Annotated[Permit, or_]
    work: Annotated[Work, or_]
    outcome: Annotated[Outcome, or_]


Update = AgentState
State = TypeVar("State", bound=AgentState)
_RECORDS = {"run": Run, "task": Task, "checks": Checks, "permit": Permit, "work": Work, "outcome": Outcome}


def merged(first: State, *updates: Update) -> State:
    """A state or an update with further updates applied, as LangGraph applies them."""
    result: Json = dict(first)
    for update in updates:
        for key, value in update.items():
            result[key] = result.get(key, {}) | value if key in _RECORDS else value
    return cast("State", result)


def ended(status: Status, summary: str) -> Update:
    return {"status": status, "outcome": {"summary": summary}}


def with_note(state: AgentState, note: str) -> Update:
    """What the user adds goes both into the transcript and with the task."""
    if not note:
        return {}
    return {
        "task": {"notes": [*state["task"]["notes"], note]},
        "transcript": [*state["transcript"], entry("note", note)],
    }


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


def plan_of(state: AgentState) -> ExecutionPlan:
    return ExecutionPlan.model_validate(state["current_plan"] or {"objective": ""})


def checks_of(state: AgentState) -> list[Check]:
    return [Check.model_validate(check) for check in state["checks"]["allowed"]]


def baseline_of(state: AgentState) -> dict[str, CheckResult]:
    return {label: CheckResult.model_validate(each) for label, each in state["checks"]["baseline"].items()}


def results_of(state: AgentState) -> list[Checked]:
    return [Checked.model_validate(each) for each in state["checks"]["results"]]
