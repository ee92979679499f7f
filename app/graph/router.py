"""Pure functions that choose the next node. A run that has a status goes straight to its end."""

from typing import Literal

from ..services import intent
from .state import AgentState


def out_of_budget(state: AgentState, *, reserve: int = 0) -> bool:
    """`reserve` model calls are kept for later stages."""
    usage, limits = state["usage"], state["run"]["limits"]
    return bool(usage["calls"] + reserve >= limits["calls"] or usage["seconds"] >= limits["seconds"])


def to_route(state: AgentState) -> Literal["analysis", "editing", "debugging", "refactoring", "finish"]:
    return "finish" if state["status"] else state["task_type"]


def to_analysis(state: AgentState) -> Literal["changes", "locate"]:
    return "locate" if intent.review_request(state["task"]["request"]) is None else "changes"


def after_analysis(state: AgentState) -> Literal["admit", "finish"]:
    """With no status, the model has found that a change is wanted."""
    return "finish" if state["status"] else "admit"


def after_quick_plan(state: AgentState) -> Literal["approval", "explore", "planner", "__end__"]:
    if state["status"]:
        return "__end__"
    if state["current_plan"]:
        return "approval"
    return "explore" if state["loop"]["purpose"] else "planner"


def after_planner(state: AgentState) -> Literal["approval", "explore", "__end__"]:
    """With no plan, the model has a question, which the tool loop puts."""
    if state["status"]:
        return "__end__"
    return "approval" if state["current_plan"] else "explore"


def after_approval(state: AgentState) -> Literal["baseline", "explain", "locate", "__end__"]:
    if state["status"]:
        return "__end__"
    if state["approved"]:
        return "baseline"
    return "explain" if state["loop"]["purpose"] == "answer" and not state["loop"]["end"] else "locate"


def after_explained(state: AgentState) -> Literal["approval", "locate", "__end__"]:
    """With no plan, the question has turned out to ask for another."""
    if state["status"]:
        return "__end__"
    return "approval" if state["current_plan"] else "locate"


def after_start(state: AgentState) -> Literal["witness", "executor", "__end__"]:
    if state["status"]:
        return "__end__"
    has_place = state["current_plan"] and state["current_plan"].get("witness")
    return "witness" if has_place and not state["found"]["targets"] else "executor"


def after_witness(state: AgentState) -> Literal["verify", "executor", "__end__"]:
    """With no step left, a candidate has won."""
    if state["status"]:
        return "__end__"
    return "executor" if state["work"]["steps"] else "verify"


def next_work(state: AgentState) -> Literal["tool_loop", "candidates", "commands", "__end__"]:
    if state["status"]:
        return "__end__"
    if _has_loop_to_run(state):
        return "tool_loop"
    return "candidates" if state["work"]["files"] else "commands"


def after_commands(state: AgentState) -> Literal["run", "__end__"]:
    return "run" if _has_loop_to_run(state) and not state["status"] else "__end__"


def after_output(state: AgentState) -> Literal["report", "__end__"]:
    return "report" if _has_loop_to_run(state) and not state["status"] else "__end__"


def after_executor(state: AgentState) -> Literal["example", "verify", "__end__"]:
    if state["status"]:
        return "__end__"
    return "example" if state["found"].get("example") and not state["work"]["steps"] else "verify"


def after_verify(state: AgentState) -> Literal["executor", "reviewer", "__end__"]:
    if state["status"]:
        return "__end__"
    return "executor" if state["work"]["steps"] else "reviewer"


def after_review(state: AgentState) -> Literal["retry", "closest", "__end__"]:
    if state["status"]:
        return "__end__"
    can_retry = state["retry_count"] < state["run"]["limits"]["retries"] and not state["work"]["exhausted"]
    return "retry" if can_retry and not out_of_budget(state) else "closest"


def _has_loop_to_run(state: AgentState) -> bool:
    loop = state["loop"]
    return not loop["end"] and bool(loop["purpose"] or loop["calls"])
