"""write -> show -> trace, then propose -> judge until a candidate passes. With no witness: agree -> judge.

For a capable model: lift -> show -> trace -> tell, and after its work, mark -> confirm.
"""

from typing import Literal

from langgraph.graph import START

from ..nodes.example_node import confirm_node, lift_node, mark_node, tell_node
from ..nodes.search_node import agree_node, judge_node, propose_node
from ..nodes.witness_node import WitnessState, show_node, trace_node, write_node
from ..runtime import Compiled, chain, subgraph


def next_draft(state: WitnessState) -> Literal["write", "show", "trace", "agree", "__end__"]:
    if state["status"]:
        return "__end__"
    if state.get("has_no_draft"):
        return "agree"
    if state["found"]["witness"]:
        return "trace"
    if state.get("draft"):
        return "show"
    return "__end__" if state.get("only_tells") else "write"


def after_trace(state: WitnessState) -> Literal["tell", "propose", "__end__"]:
    if state["status"]:
        return "__end__"
    return "tell" if state.get("only_tells") else "propose"


def after_propose(state: WitnessState) -> Literal["propose", "judge", "agree", "__end__"]:
    return next_trial(state) if state["status"] or state["found"]["witness"] else "agree"


def next_trial(state: WitnessState) -> Literal["propose", "judge", "__end__"]:
    if state["status"] or not state["work"]["steps"]:
        return "__end__"
    if state.get("queue"):
        return "judge"
    return "propose" if state["found"]["witness"] else "__end__"


def build_witness() -> Compiled:
    builder = subgraph(
        WitnessState,
        lift=lift_node,
        write=write_node,
        show=show_node,
        trace=trace_node,
        tell=tell_node,
        propose=propose_node,
        agree=agree_node,
        judge=judge_node,
    )
    builder.add_edge(START, "lift")
    for name in ("lift", "write", "show"):
        builder.add_conditional_edges(name, next_draft)
    builder.add_conditional_edges("propose", after_propose)
    builder.add_conditional_edges("trace", after_trace)
    for name in ("agree", "judge"):
        builder.add_conditional_edges(name, next_trial)
    return builder.compile(name="witness")


def build_confirm() -> Compiled:
    builder = subgraph(WitnessState, mark=mark_node, confirm=confirm_node)
    builder.add_edge(START, "mark")
    chain(builder, "mark", "confirm")
    return builder.compile(name="example")
