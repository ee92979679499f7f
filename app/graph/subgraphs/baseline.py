"""The steps that all three writing routes take to learn how the checks stand."""

from ..nodes.checks_node import baseline_node, sandbox_node
from ..runtime import Builder, add_nodes
from ..state import AgentState


def add_baseline(builder: Builder, then: str) -> None:
    """Adds `baseline`, which leads to `then`. A check that the sandbox was lifted for is run again."""

    def after_sandbox(state: AgentState) -> str:
        return "baseline" if len(state["baseline"]) < len(state["checks"]) else then

    add_nodes(builder, baseline=baseline_node, sandbox=sandbox_node)
    builder.add_edge("baseline", "sandbox")
    builder.add_conditional_edges("sandbox", after_sandbox, ["baseline", then])
