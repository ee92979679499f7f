"""reproduce -> diagnose -> [editing]"""

from langgraph.graph import START

from ..nodes.checks_node import consent_node
from ..nodes.reproduce_node import diagnose_node, reproduce_node
from ..nodes.retrieve_node import glance_node, retrieve_node
from ..router import after_reproduce
from ..runtime import Compiled, subgraph
from .baseline import add_baseline


def build_debugging(editing: Compiled) -> Compiled:
    builder = subgraph(
        retrieve=glance_node,
        consent=consent_node,
        reproduce=reproduce_node,
        locate=retrieve_node,
        diagnose=diagnose_node,
    )
    builder.add_node("editing", editing)
    builder.add_edge(START, "retrieve")
    builder.add_edge("retrieve", "consent")
    builder.add_edge("consent", "baseline")
    add_baseline(builder, then="reproduce")
    builder.add_conditional_edges("reproduce", after_reproduce)
    builder.add_edge("locate", "diagnose")
    builder.add_edge("diagnose", "editing")
    return builder.compile(name="debugging")
