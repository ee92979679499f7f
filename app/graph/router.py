"""Pure functions that choose the next node. A run that has a status goes straight to its end."""

from typing import Literal

from ..services.mentions import slash_command
from .state import AgentState


def to_route(state: AgentState) -> Literal["analysis", "editing", "debugging", "refactoring", "finish"]:
    return "finish" if state["status"] else state["task_type"]


def to_analysis(state: AgentState) -> Literal["changes", "retrieve"]:
    return "retrieve" if slash_command(state["task"]["request"], "review") is None else "changes"


def after_analysis(state: AgentState) -> Literal["admit", "finish"]:
    """With no status, the model has proposed a plan."""
    return "finish" if state["status"] else "admit"


def to_change(state: AgentState) -> Literal["planned", "commit", "retrieve"]:
    if state["current_plan"]:
        return "planned"
    return "retrieve" if slash_command(state["task"]["request"], "commit") is None else "commit"


def after_approval(state: AgentState) -> Literal["baseline", "planner", "commit", "__end__"]:
    if state["status"]:
        return "__end__"
    if state["approved"]:
        return "baseline"
    return "planner" if slash_command(state["task"]["request"], "commit") is None else "commit"


def after_executor(state: AgentState) -> Literal["approval", "verify", "__end__"]:
    """An executor that finds more to do may propose a further plan."""
    if state["status"]:
        return "__end__"
    return "approval" if state["work"]["ending"] == "planned" else "verify"


def after_review(state: AgentState) -> Literal["executor", "stuck", "__end__"]:
    if state["status"]:
        return "__end__"
    return "stuck" if state["work"]["is_final"] else "executor"
