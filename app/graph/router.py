"""Pure functions that choose the next node. The limits on steps, time and retries are enforced here."""

from typing import Literal

from .state import AgentState

Work = Literal["gate", "trial", "executor", "draft", "commands", "late_consent"]


def out_of_budget(state: AgentState) -> bool:
    usage, limits = state["usage"], state["limits"]
    return bool(usage["calls"] >= limits["calls"] or usage["seconds"] >= limits["seconds"])


def to_route(state: AgentState) -> Literal["analysis", "editing", "debugging", "refactoring", "finish"]:
    return "finish" if state["status"] else state["task_type"]


def next_in_analysis(state: AgentState) -> Literal["gate", "answer", "__end__"]:
    if state["status"]:
        return "__end__"
    return "gate" if state["calls"] else "answer"


def after_reproduce(state: AgentState) -> Literal["locate", "__end__"]:
    return "__end__" if state["status"] else "locate"


def after_planner(state: AgentState) -> Literal["approval", "__end__"]:
    return "__end__" if state["status"] else "approval"


def after_approval(state: AgentState) -> Literal["baseline", "retrieve", "unapproved"]:
    if state["approved"]:
        return "baseline"
    return "retrieve" if state["plan_feedback"] and not out_of_budget(state) else "unapproved"


def next_work(state: AgentState) -> Work:
    if state["calls"]:
        return "gate"
    if state["candidate"]:
        return "trial"
    if state["stage"] == "done":
        return "late_consent"
    if state["stage"] == "commands" or out_of_budget(state):
        return "commands"
    return "executor" if state["stage"] == "tools" else "draft"


def after_late_sandbox(state: AgentState) -> Literal["evidence", "whole_suite"]:
    return "evidence" if state["recheck"] else "whole_suite"


def after_whole_suite(state: AgentState) -> Literal["evidence", "reviewer"]:
    return "evidence" if state["recheck"] else "reviewer"


def after_review(state: AgentState) -> Literal["retry", "best_attempt", "__end__"]:
    if not state["requires_changes"]:
        return "__end__"
    can_retry = state["retry_count"] < state["limits"]["retries"] and not state["exhausted"]
    return "retry" if can_retry and not out_of_budget(state) else "best_attempt"


def after_stuck(state: AgentState) -> Literal["retry", "__end__"]:
    return "__end__" if state["status"] else "retry"
