"""consent -> run -> widen: the project's checks, before the change or after it."""

from typing import Literal

from langgraph.graph import START

from ..nodes.checks_node import baseline_node, verify_node, widen_node
from ..nodes.consent_node import ChecksState, consent_after_node, consent_before_node
from ..nodes.format_node import format_node
from ..runtime import Compiled, Node, chain, subgraph


def after_widen(state: ChecksState) -> Literal["run", "__end__"]:
    return "run" if not state["status"] and state["is_widened"] else "__end__"


def build_baseline() -> Compiled:
    return _build_checks(consent=consent_before_node, run=baseline_node)


def build_verify() -> Compiled:
    return _build_checks(format=format_node, consent=consent_after_node, run=verify_node)


def _build_checks(**nodes: Node) -> Compiled:
    builder = subgraph(ChecksState, **nodes, widen=widen_node)
    builder.add_edge(START, next(iter(nodes)))
    chain(builder, *nodes, "widen")
    builder.add_conditional_edges("widen", after_widen)
    return builder.compile(name="checks")
