"""baseline -> references -> [editing]"""

from langgraph.graph import START

from ..nodes.checks_node import consent_node
from ..nodes.retrieve_node import references_node, retrieve_node
from ..runtime import Compiled, subgraph
from .baseline import add_baseline


def build_refactoring(editing: Compiled) -> Compiled:
    builder = subgraph(retrieve=retrieve_node, consent=consent_node, references=references_node)
    builder.add_node("editing", editing)
    builder.add_edge(START, "retrieve")
    builder.add_edge("retrieve", "consent")
    builder.add_edge("consent", "baseline")
    add_baseline(builder, then="references")
    builder.add_edge("references", "editing")
    return builder.compile(name="refactoring")
