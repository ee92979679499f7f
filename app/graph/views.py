"""Typed readings of the state's plain JSON."""

from pathlib import Path

from ..project.checks import HotLine
from ..project.workspace import Workspace
from ..prompts.transcript import contents, entry, split_last_turn
from ..schemas.checks import Check, CheckResult
from ..schemas.plan import ExecutionPlan
from ..services.evidence import Checked
from ..services.retrieval import Excerpt
from ..services.witness import Witness
from .state import AgentState, Update


def root_of(state: AgentState) -> Path:
    return Path(state["run"]["workspace"])


def workspace_of(state: AgentState) -> Workspace:
    return Workspace(root_of(state), state["run"]["id"])


def user_words(state: AgentState) -> str:
    """All that the user has asked for in this run."""
    return "\n".join([state["task"]["text"], *state["task"]["notes"]])


def output_of(state: AgentState) -> str:
    """What the user has given the model to see with this task."""
    return "\n".join(contents(split_last_turn(state["transcript"])[1], "output"))


def with_note(state: AgentState, note: str) -> Update:
    """What the user adds goes both into the transcript and with the task."""
    if not note:
        return {}
    return {
        "task": {"notes": [*state["task"]["notes"], note]},
        "transcript": [*state["transcript"], entry("note", note)],
    }


def plan_of(state: AgentState) -> ExecutionPlan:
    return ExecutionPlan.model_validate(state["current_plan"] or {"objective": ""})


def checks_of(state: AgentState) -> list[Check]:
    return [Check.model_validate(check) for check in state["checks"]["allowed"]]


def baseline_of(state: AgentState) -> dict[str, CheckResult]:
    return {label: CheckResult.model_validate(each) for label, each in state["checks"]["baseline"].items()}


def results_of(state: AgentState) -> list[Checked]:
    return [Checked.model_validate(each) for each in state["checks"]["results"]]


def witness_of(state: AgentState) -> Witness | None:
    found = state["found"]["witness"]
    return Witness.model_validate(found) if found else None


def files_to_edit(state: AgentState) -> list[str]:
    """The plan's files, but for the one that only gains the witness."""
    plan = plan_of(state)
    return [path for path in plan.files_to_change if path != plan.witness or path in plan.tests_to_update]


def hot_of(state: AgentState) -> list[HotLine]:
    return [HotLine(*line) for line in state["found"]["hot_lines"]]


def leads_of(state: AgentState) -> list[Excerpt]:
    return [Excerpt(**lead) for lead in state["found"]["leads"]]
