"""Typed readings of the state's plain JSON."""

from ..prompts.brief import Brief
from ..schemas.checks import Check, CheckResult
from ..schemas.plan import ExecutionPlan
from ..services.checks import HotLine
from ..services.evidence import Checked
from ..services.retrieval import Excerpt
from .state import AgentState


def brief_of(state: AgentState) -> Brief:
    return Brief(
        task=state["task"],
        instructions=state["instructions"],
        earlier=state["earlier"],
        code=state["code"],
        findings=state["findings"],
        failure=state["failure"],
        notes=tuple(state["notes"]),
    )


def wishes_of(state: AgentState) -> str:
    """All that the user has asked for in this run."""
    return "\n".join([state["task"], *state["notes"]])


def plan_of(state: AgentState) -> ExecutionPlan:
    return ExecutionPlan.model_validate(state["current_plan"] or {"objective": ""})


def checks_of(state: AgentState) -> list[Check]:
    return [Check.model_validate(check) for check in state["checks"]]


def baseline_of(state: AgentState) -> dict[str, CheckResult]:
    return {label: CheckResult.model_validate(result) for label, result in state["baseline"].items()}


def checked_of(state: AgentState) -> list[Checked]:
    return [Checked.model_validate(each) for each in state["checked"]]


def hot_of(state: AgentState) -> list[HotLine]:
    return [HotLine(*line) for line in state["hot_lines"]]


def leads_of(state: AgentState) -> list[Excerpt]:
    return [Excerpt(**lead) for lead in state["leads"]]
