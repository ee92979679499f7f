"""retrieve -> planner -> approval -> executor -> verify -> reviewer, with feedback and retries."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from langgraph.graph import END, START

from ...core.models.profile import ModelProfile
from ...core.settings import Settings
from ...prompts.transcript import pending_calls
from .. import router
from ..env import Env
from ..limits import limit_reached
from ..nodes import executor_node, planner_node
from ..nodes.approval_node import approval_node
from ..nodes.baseline_node import head_start_node
from ..nodes.commit_node import commit_node
from ..nodes.model_node import rehearse_step
from ..nodes.retrieve_node import retrieve_node
from ..nodes.reviewer_node import reviewer_node, stuck_node
from ..runtime import Compiled, Node, chain, subgraph
from ..state import AgentState, Update, ended
from .agent import Policy, build_agent
from .checks import build_baseline, build_verify

PLANNER = Policy("planning", planner_node.settle, planner_node.instruction, planner_node.reminder)
EXECUTOR = Policy("editing", executor_node.settle, executor_node.instruction)


@dataclass(frozen=True)
class WithoutTools:
    """Another planner and executor, for the models that `serves` accepts.

    The planner returns `offered(...)` or a status. The executor leaves its work in the files.
    """

    serves: Callable[[ModelProfile, Settings], bool]
    planner: Node | Compiled
    executor: Node | Compiled
    rehearse: Callable[[AgentState, Env], object] = lambda state, env: None
    """Asks the model what the executor would ask it first. It runs nothing, and changes nothing."""


def _needs_tools(state: AgentState, env: Env) -> Update:
    return ended("failed", "A change needs a model that can call tools. Choose one with `mini-cursor setup`.")


TOOLS_REQUIRED = WithoutTools(lambda model, settings: not model.tools, _needs_tools, _needs_tools)
"""Stands in when the `small_model` package is absent."""


def build_change(without_tools: WithoutTools) -> Compiled:
    planner, executor = build_agent(PLANNER), build_agent(EXECUTOR)
    builder = subgraph(
        retrieve=retrieve_node,
        commit=commit_node,
        head_start=head_start_node,
        planner=_either(planner, without_tools.planner),
        planned=head_start_node,
        approval=partial(approval_node, rehearse=partial(_rehearse, without_tools)),
        baseline=build_baseline(),
        executor=_either(executor, without_tools.executor),
        verify=build_verify(),
        reviewer=reviewer_node,
        stuck=stuck_node,
    )
    builder.add_conditional_edges(START, router.to_change)
    chain(builder, "retrieve", "head_start", "planner", "planned", "approval")
    chain(builder, "commit", "approval")
    builder.add_conditional_edges("approval", router.after_approval)
    chain(builder, "baseline", "executor")
    builder.add_conditional_edges("executor", router.after_executor)
    chain(builder, "verify", "reviewer")
    builder.add_conditional_edges("reviewer", router.after_review)
    chain(builder, "stuck", "executor")
    return builder.compile(name="change")


def _rehearse(without_tools: WithoutTools, state: AgentState, env: Env) -> None:
    if pending_calls(state["transcript"]) or state["work"]["is_scripted"] or limit_reached(state, env):
        return
    if state["run"]["uses_tools"]:
        rehearse_step(state, env, EXECUTOR.instruction(state, env))
    else:
        without_tools.rehearse(state, env)


def _either(agent: Compiled, without_tools: Node | Compiled) -> Compiled:
    builder = subgraph(agent=agent, without_tools=without_tools)
    builder.add_conditional_edges(START, _uses_agent, {True: "agent", False: "without_tools"})
    builder.add_conditional_edges("agent", _has_lost_tools, {True: "without_tools", False: END})
    return builder.compile(name="either")


def _uses_agent(state: AgentState) -> bool:
    return state["run"]["uses_tools"] or state["work"]["is_scripted"]


def _has_lost_tools(state: AgentState) -> bool:
    return state["work"]["ending"] == "no_tools" and not state["status"]
