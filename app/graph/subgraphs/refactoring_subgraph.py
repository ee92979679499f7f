"""baseline -> references -> [editing]"""

from langgraph.graph import START

from ..nodes.locate_node import locate_node, references_node
from ..runtime import Compiled, chain, subgraph


def build_refactoring(baseline: Compiled, editing: Compiled) -> Compiled:
    builder = subgraph(locate=locate_node, baseline=baseline, references=references_node, editing=editing)
    builder.add_edge(START, "locate")
    chain(builder, "locate", "baseline", "references", "editing")
    return builder.compile(name="refactoring")
