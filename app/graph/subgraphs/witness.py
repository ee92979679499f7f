"""write -> show -> trace, then propose -> judge until a candidate passes. Either half may give up."""

from typing import Literal

from langgraph.graph import START

from ..nodes.search_node import judge_node, propose_node
from ..nodes.witness_node import WitnessState, show_node, trace_node, write_node
from ..runtime import Compiled, subgraph


def next_draft(state: WitnessState) -> Literal["write", "show", "trace", "__end__"]:
    if state["status"] or state.get("has_no_draft"):
        return "__end__"
    if state["found"]["witness"]:
        return "trace"
    return "show" if state["draft"] else "write"


def next_trial(state: WitnessState) -> Literal["propose", "judge", "__end__"]:
    if state["status"] or not state["found"]["witness"] or not state["work"]["steps"]:
        return "__end__"
    return "judge" if state.get("queue") else "propose"


def build_witness() -> Compiled:
    builder = subgraph(
        WitnessState,
        write=write_node,
        show=show_node,
        trace=trace_node,
        propose=propose_node,
        judge=judge_node,
    )
    builder.add_edge(START, "write")
    for name in ("write", "show"):
        builder.add_conditional_edges(name, next_draft)
    for name in ("trace", "propose", "judge"):
        builder.add_conditional_edges(name, next_trial)
    return builder.compile(name="witness")
