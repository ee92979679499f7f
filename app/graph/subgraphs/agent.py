"""The one loop: model -> authorize -> run_tool -> model, until the model is done."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from langgraph.graph import START

from ...prompts.transcript import pending_calls
from ...schemas.events import Stage
from ...services.baseline import baseline_for
from ..env import Env
from ..nodes.authorize_node import authorize_node
from ..nodes.baseline_node import finished_baseline
from ..nodes.model_node import LoopState, model_node
from ..nodes.run_tool_node import run_tool_node
from ..runtime import Compiled, Node, subgraph
from ..state import AgentState, merged
from ..steering import steered
from .errand import run_errand


@dataclass(frozen=True)
class Policy:
    """What makes the loop an analyst, a planner or an executor."""

    stage: Stage
    settle: Node
    """Turns the way in which the loop ended into the stage's result."""
    instruction: Callable[[AgentState, Env], str] = lambda state, env: ""
    """What the model is told when the stage begins."""
    reminder: Callable[[AgentState], str] = lambda state: ""
    """What the model is told, once, if it ends in words where a call is due."""


def next_in_loop(state: LoopState) -> Literal["model", "authorize", "settle", "__end__"]:
    if state["status"]:
        return "__end__"
    if state.get("is_over"):
        return "settle"
    return "authorize" if state.get("retry") or pending_calls(state["transcript"]) else "model"


def after_authorize(state: LoopState) -> Literal["run_tool", "settle", "__end__"]:
    if state["status"]:
        return "__end__"
    return "settle" if state.get("is_over") else "run_tool"


def _run_tool(state: LoopState, env: Env) -> LoopState:
    """Only the main agent's tools are given the means to start a sub-agent."""
    context = env.context.copy()
    context["run_errand"] = partial(run_errand, state, env)
    return run_tool_node(state, Env(env.scope, context))


def build_agent(policy: Policy) -> Compiled:
    def model(state: LoopState, env: Env) -> LoopState:
        env.show_stage(policy.stage)
        with baseline_for(env.workspace).shown():
            update = model_node(state, env, policy.instruction(state, env), policy.reminder(state))
        return merged(update, finished_baseline(state, env)) if state["approved"] else update

    builder = subgraph(
        LoopState,
        model=steered(model),
        authorize=authorize_node,
        run_tool=_run_tool,
        settle=policy.settle,
    )
    for name in (START, "model", "run_tool"):
        builder.add_conditional_edges(name, next_in_loop)
    builder.add_conditional_edges("authorize", after_authorize)
    return builder.compile(name="agent")
