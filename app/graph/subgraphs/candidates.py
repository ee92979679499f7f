"""The focused rewrite: draft -> trial where tests can judge a candidate, and else draft -> apply."""

from typing import Literal

from langgraph.graph import START

from ..nodes.draft_node import CandidateState, draft_node
from ..nodes.trial_node import trial_node
from ..runtime import Compiled, subgraph


def next_candidate(state: CandidateState) -> Literal["trial", "apply", "draft", "__end__"]:
    if state["status"]:
        return "__end__"
    if state.get("candidate"):
        return "trial"
    if state["loop"]["calls"]:
        return "apply"
    return "draft" if state["work"]["files"] else "__end__"


def build_candidates(tool_loop: Compiled) -> Compiled:
    builder = subgraph(CandidateState, draft=draft_node, trial=trial_node, apply=tool_loop)
    builder.add_edge(START, "draft")
    for name in ("draft", "trial", "apply"):
        builder.add_conditional_edges(name, next_candidate)
    return builder.compile(name="candidates")
