"""One step of the plan: the tool loop or else candidates. After the last step, the plan's commands."""

from langgraph.graph import START

from .. import router
from ..nodes.commands_node import commands_node, output_node, reported_node
from ..nodes.executor_node import settle_node, step_node
from ..runtime import Compiled, chain, subgraph
from .candidates import build_candidates


def build_executor(tool_loop: Compiled) -> Compiled:
    builder = subgraph(
        step=step_node,
        tool_loop=tool_loop,
        settle=settle_node,
        candidates=build_candidates(tool_loop),
        commands=commands_node,
        run=tool_loop,
        output=output_node,
        report=tool_loop,
        reported=reported_node,
    )
    builder.add_edge(START, "step")
    builder.add_conditional_edges("step", router.next_work)
    chain(builder, "tool_loop", "settle")
    builder.add_conditional_edges("settle", router.next_work)
    chain(builder, "candidates", "commands")
    builder.add_conditional_edges("commands", router.after_commands)
    chain(builder, "run", "output")
    builder.add_conditional_edges("output", router.after_output)
    chain(builder, "report", "reported")
    return builder.compile(name="executor")
