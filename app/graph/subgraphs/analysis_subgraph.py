"""locate -> read-only tool loop -> answer with sources. For a review: changes -> checks -> findings."""

from langgraph.graph import START

from ..nodes.answer_node import answer_node, question_node
from ..nodes.diff_review_node import changes_node, findings_node
from ..nodes.locate_node import locate_node
from ..router import to_analysis
from ..runtime import Compiled, chain, subgraph


def build_analysis(tool_loop: Compiled, baseline: Compiled) -> Compiled:
    builder = subgraph(
        locate=locate_node,
        question=question_node,
        tool_loop=tool_loop,
        answer=answer_node,
        changes=changes_node,
        baseline=baseline,
        findings=findings_node,
    )
    builder.add_conditional_edges(START, to_analysis)
    chain(builder, "locate", "question", "tool_loop", "answer")
    chain(builder, "changes", "baseline", "findings")
    return builder.compile(name="analysis")
