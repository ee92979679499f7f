"""consent -> run -> widen: the project's checks, before the change or after it."""

from typing import Literal

from langgraph.graph import START

from ..nodes.baseline_node import baseline_node
from ..nodes.checks_node import verify_node, widen_node
from ..nodes.consent_node import ChecksState, consent_after_node, consent_before_node
from ..runtime import Compiled, Node, chain, subgraph


def after_widen(state: ChecksState) -> Literal["run", "__end__"]:
    return "run" if not state["status"] and state["is_widened"] else "__end__"


def build_baseline() -> Compiled:
    return _build_checks(consent_before_node, baseline_node)


def build_verify() -> Compiled:
    return _build_checks(consent_after_node, verify_node)


def _build_checks(consent: Node, run: Node) -> Compiled:
    builder = subgraph(ChecksState, consent=consent, run=run, widen=widen_node)
    builder.add_edge(START, "consent")
    chain(builder, "consent", "run", "widen")
    builder.add_conditional_edges("widen", after_widen)
    return builder.compile(name="checks")
