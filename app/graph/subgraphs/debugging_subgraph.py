"""baseline -> reproduce -> [editing]"""

from langgraph.graph import START

from ..nodes.locate_node import glance_node
from ..nodes.reproduce_node import reproduce_node
from ..runtime import Compiled, chain, subgraph


def build_debugging(baseline: Compiled, editing: Compiled) -> Compiled:
    builder = subgraph(glance=glance_node, baseline=baseline, reproduce=reproduce_node, editing=editing)
    builder.add_edge(START, "glance")
    chain(builder, "glance", "baseline", "reproduce", "editing")
    return builder.compile(name="debugging")
