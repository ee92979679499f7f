"""model -> gate -> act, until the model is done. It reads `loop`, and ends with `loop["end"]`."""

from typing import Literal

from langgraph.graph import START

from ..nodes.act_node import act_node
from ..nodes.gate_node import gate_node
from ..nodes.model_node import LoopState, model_node
from ..runtime import Compiled, chain, subgraph


def next_in_loop(state: LoopState) -> Literal["gate", "model", "__end__"]:
    loop = state["loop"]
    if state["status"] or loop["end"]:
        return "__end__"
    return "gate" if loop["calls"] else "model"


def build_tool_loop() -> Compiled:
    builder = subgraph(LoopState, model=model_node, gate=gate_node, act=act_node)
    chain(builder, "gate", "act")
    for name in (START, "model", "act"):
        builder.add_conditional_edges(name, next_in_loop)
    return builder.compile(name="tool_loop")
