"""The four routes. Three of them end in the one `change` subgraph."""

from langgraph.graph import START

from ..nodes import answer_node
from ..nodes.diff_review_node import changes_node, findings_node
from ..nodes.reproduce_node import reproduce_node
from ..nodes.retrieve_node import references_node, retrieve_node
from ..router import to_analysis
from ..runtime import Compiled, Node, chain, subgraph
from .agent import Policy, build_agent
from .checks import build_baseline

ANALYST = Policy("answering", answer_node.settle, answer_node.instruction)


def build_routes(change: Compiled) -> dict[str, Compiled]:
    baseline = build_baseline()
    return {
        "analysis": _build_analysis(baseline),
        "editing": change,
        "debugging": _in_order("debugging", baseline=baseline, reproduce=reproduce_node, change=change),
        "refactoring": _in_order("refactoring", references=references_node, change=change),
    }


def _build_analysis(baseline: Compiled) -> Compiled:
    """A question goes to the agent. `/review` goes through the changes and the checks to the findings."""
    builder = subgraph(
        retrieve=retrieve_node,
        agent=build_agent(ANALYST),
        changes=changes_node,
        baseline=baseline,
        findings=findings_node,
    )
    builder.add_conditional_edges(START, to_analysis)
    chain(builder, "retrieve", "agent")
    chain(builder, "changes", "baseline", "findings")
    return builder.compile(name="analysis")


def _in_order(name: str, **nodes: Node | Compiled) -> Compiled:
    builder = subgraph(**nodes)
    builder.add_edge(START, next(iter(nodes)))
    chain(builder, *nodes)
    return builder.compile(name=name)
