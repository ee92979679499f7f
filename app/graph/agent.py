"""The top graph: a supervisor that sends each task to one of four subgraphs."""

from typing import Any

import langsmith
from langgraph.graph import START, StateGraph
from langgraph.types import Checkpointer
from typing_extensions import TypedDict

from .answers import AnsweredOnce
from .nodes.begin_node import begin_node, command_node, connect_node, settings_node
from .nodes.finish_node import finish_node
from .nodes.supervisor_node import admit_node, supervisor_node
from .router import after_analysis, to_route
from .runtime import Builder, Compiled, on_error, scoped
from .state import AgentState, InputState, OutputState
from .subgraphs.analysis_subgraph import build_analysis
from .subgraphs.checks import build_baseline
from .subgraphs.debugging_subgraph import build_debugging
from .subgraphs.editing_subgraph import build_editing
from .subgraphs.refactoring_subgraph import build_refactoring
from .subgraphs.tool_loop import build_tool_loop


class Context(TypedDict, total=False):
    """The part of `RunContext` that JSON can carry. LangGraph's server lists it, and drops any other key."""

    workspace: str
    approve: bool


def build_graph(checkpointer: Checkpointer = None) -> Compiled:
    """With a checkpointer, a run that stopped at a question goes on with `Command(resume=answer)`."""
    # An inherited LANGCHAIN_TRACING_V2 would upload the user's code.
    langsmith.configure(enabled=False)
    context: Any = Context
    builder: Builder = StateGraph(
        AgentState, context_schema=context, input_schema=InputState, output_schema=OutputState
    )
    builder.add_node("begin", begin_node, input_schema=AgentState)
    builder.add_node("settings", scoped(settings_node))
    builder.add_node("command", scoped(command_node))
    builder.add_node("connect", scoped(connect_node))
    builder.add_node("supervisor", scoped(supervisor_node), error_handler=on_error("finish"))
    builder.add_node("admit", scoped(admit_node))
    builder.add_node("finish", scoped(finish_node))
    tool_loop, baseline = build_tool_loop(), build_baseline()
    editing = build_editing(tool_loop, baseline)
    routes = {
        "analysis": build_analysis(tool_loop, baseline),
        "editing": editing,
        "debugging": build_debugging(baseline, editing),
        "refactoring": build_refactoring(baseline, editing),
    }
    for name, route in routes.items():
        builder.add_node(name, route, error_handler=on_error("finish"))
    builder.add_edge(START, "begin")
    builder.add_edge("begin", "settings")
    builder.add_edge("settings", "command")
    builder.add_edge("command", "connect")
    builder.add_edge("connect", "supervisor")
    builder.add_edge("supervisor", "admit")
    builder.add_conditional_edges("admit", to_route)
    builder.add_conditional_edges("analysis", after_analysis)
    for name in ("editing", "debugging", "refactoring"):
        builder.add_edge(name, "finish")
    compiled = builder.compile(checkpointer, name="mini-cursor")
    compiled.__class__ = AnsweredOnce  # `compile` takes no class of ours.
    # The routers end a run long before this; it only catches a cycle that makes no model call.
    return compiled.with_config(recursion_limit=5000)


graph = build_graph()
