"""retrieve -> read-only tool loop -> answer with sources"""

from langgraph.graph import START

from ..nodes.act_node import act_node
from ..nodes.answer_node import answer_node
from ..nodes.gate_node import gate_node
from ..nodes.retrieve_node import retrieve_node
from ..router import next_in_analysis
from ..runtime import Compiled, subgraph


def build_analysis() -> Compiled:
    builder = subgraph(retrieve=retrieve_node, answer=answer_node, gate=gate_node, act=act_node)
    builder.add_edge(START, "retrieve")
    builder.add_edge("retrieve", "answer")
    builder.add_edge("gate", "act")
    builder.add_conditional_edges("answer", next_in_analysis)
    builder.add_conditional_edges("act", next_in_analysis)
    return builder.compile(name="analysis")
