"""locate -> read-only tool loop -> answer with sources"""

from langgraph.graph import START

from ..nodes.answer_node import answer_node, question_node
from ..nodes.locate_node import locate_node
from ..runtime import Compiled, chain, subgraph


def build_analysis(tool_loop: Compiled) -> Compiled:
    builder = subgraph(locate=locate_node, question=question_node, tool_loop=tool_loop, answer=answer_node)
    builder.add_edge(START, "locate")
    chain(builder, "locate", "question", "tool_loop", "answer")
    return builder.compile(name="analysis")
