"""The top graph: a supervisor that sends each task to one of four subgraphs."""

from collections.abc import Sequence
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import langsmith
from langgraph.graph import START, StateGraph
from langgraph.types import Checkpointer
from typing_extensions import TypedDict

from ..schemas.transcript import Entry
from . import compaction, reading_ahead
from .answers import AnsweredOnce
from .nodes.begin_node import begin_node, connect_node, trust_node
from .nodes.finish_node import finish_node
from .nodes.supervisor_node import admit_node, supervisor_node
from .router import after_analysis, to_route
from .runtime import Builder, Compiled, on_error, scoped
from .state import AgentState, InputState, OutputState
from .subgraphs.change import TOOLS_REQUIRED, WithoutTools, build_change
from .subgraphs.routes import build_routes

_MOST_STEPS = 1_000_000
"""The allowance of model calls ends a run long before this."""


class Context(TypedDict, total=False):
    """The part of `RunContext` that JSON can carry. LangGraph's server lists it, and drops any other key."""

    workspace: str
    approve: bool


def build_graph(checkpointer: Checkpointer = None) -> Compiled:
    """With a checkpointer, a run that stopped at a question goes on with `Command(resume=answer)`."""
    # An inherited LANGCHAIN_TRACING_V2 would upload the user's code.
    langsmith.configure(enabled=False)
    without_tools = _small_model()
    context: Any = Context
    builder: Builder = StateGraph(
        AgentState, context_schema=context, input_schema=InputState, output_schema=OutputState
    )
    builder.add_node("begin", begin_node, input_schema=AgentState)
    builder.add_node("trust", scoped(trust_node))
    builder.add_node("connect", scoped(partial(connect_node, serves=without_tools.serves)))
    builder.add_node("supervisor", scoped(supervisor_node), error_handler=on_error("finish"))
    builder.add_node("admit", scoped(admit_node))
    builder.add_node("finish", scoped(finish_node))
    for name, route in build_routes(build_change(without_tools)).items():
        builder.add_node(name, route, error_handler=on_error("finish"))
    builder.add_edge(START, "begin")
    builder.add_edge("begin", "trust")
    builder.add_edge("trust", "connect")
    builder.add_edge("connect", "supervisor")
    builder.add_edge("supervisor", "admit")
    builder.add_conditional_edges("admit", to_route)
    builder.add_conditional_edges("analysis", after_analysis)
    for name in ("editing", "debugging", "refactoring"):
        builder.add_edge(name, "finish")
    compiled = builder.compile(checkpointer, name="mini-cursor")
    compiled.__class__ = AnsweredOnce  # `compile` takes no class of ours.
    return compiled.with_config(recursion_limit=_MOST_STEPS)


def read_ahead(transcript: Sequence[Entry]) -> None:
    reading_ahead.read_ahead(transcript, _works_without_tools())


def compacted(transcript: Sequence[Entry], focus: str) -> list[Entry]:
    return compaction.compacted(transcript, focus, _works_without_tools())


@cache
def _works_without_tools() -> reading_ahead.WorksWithoutTools:
    return _small_model().serves


def _small_model() -> WithoutTools:
    """The package is optional: nothing else imports it, and the product works with it deleted."""
    name = "..small_model"
    if not find_spec(name, __package__):
        return TOOLS_REQUIRED
    without_tools: WithoutTools = import_module(name, __package__).build()
    return without_tools


graph = build_graph()
