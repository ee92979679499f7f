"""Joins plain node functions to LangGraph: each runs in its run's scope, and an error fails the run."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from threading import Event as Flag
from typing import Any

from langgraph.errors import NodeError
from langgraph.graph import END, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import get_runtime
from langgraph.types import Command

from ..core.errors import ServerGone, Suspended
from ..core.exits import describe_error
from ..core.scope import Scope, check_cancelled, entered, spent_before
from ..project.known_secrets import learn_secrets
from ..schemas.events import Error, Usage
from ..services.baseline import end_baseline
from .env import Env
from .state import AgentState, RunContext, Update, ended, merged, with_note

Node = Callable[[Any, Env], AgentState]
"""From a subgraph's state to its update."""
Builder = StateGraph[Any, RunContext, Any, Any]
Compiled = CompiledStateGraph[Any, RunContext, Any, Any]


def run_context() -> RunContext:
    return get_runtime(RunContext).context or {}


def scope_of(state: AgentState) -> Scope:
    context, write = run_context(), get_runtime().stream_writer
    return Scope(
        Path(state["run"]["workspace"]),
        flags=state["run"]["flags"] | context.get("flags", {}),
        run_id=state["run"]["id"],
        emit=context.get("emit") or (lambda event: write(event.model_dump(mode="json"))),
        cancel=context.get("cancel") or Flag(),
        usage=Usage(**state["run"]["usage"]),
        said=context.get("said", set(state["run"]["notices"])),
        progress=context.get("progress") or (lambda event: None),
        owner=context.get("conversation_id") or state["run"]["id"],
        check_hosts=[*context.get("hosts", ()), *state["permit"]["check_hosts"]],
    )


def scoped(function: Node) -> Any:
    """A node that runs inside its run's scope, and saves what it spent."""

    # LangGraph gives a node only the keys of its annotation, and `AgentState` has no private ones.
    def node(state: Any) -> Update:
        context = run_context()
        with entered(scope_of(state)) as scope, _ending_baseline_on_stop(scope):
            check_cancelled()
            learn_secrets(scope.root)
            resumed = _on_resuming(state, context)
            try:
                update = function(merged(state, resumed), Env(scope, context))
            except ServerGone as error:
                if state["approved"] and context.get("can_resume"):
                    raise Suspended from error
                raise
            spent: Update = {"run": {"usage": scope.usage.model_dump(), "notices": sorted(scope.said)}}
            return merged(resumed, update, spent)

    return node


@contextmanager
def _ending_baseline_on_stop(scope: Scope) -> Iterator[None]:
    """A stop leaves the graph without reaching `finish`. A question or an error does not."""
    try:
        yield
    except BaseException as error:
        if not isinstance(error, Exception):
            end_baseline(scope.run_id)
        raise


def _on_resuming(state: AgentState, context: RunContext) -> Update:
    """A resumed run may go on at any node, which then takes the user's correction and a full allowance."""
    correction, run = context.get("correction", ""), state["run"]
    update = with_note(state, "" if correction in state["task"]["notes"] else correction)
    if context.get("resumption", run["resumption"]) != run["resumption"]:
        update["run"] = {"resumption": context["resumption"], "counted_from": run["usage"]}
    return update


def subgraph(schema: type[AgentState] = AgentState, /, **nodes: Node | Compiled) -> Builder:
    """`schema` may add keys that are private to the subgraph. They are unset each time that it is entered."""
    builder: Builder = StateGraph(schema, context_schema=RunContext)
    for name, node in nodes.items():
        if isinstance(node, CompiledStateGraph):
            builder.add_node(name, node)
        else:
            builder.add_node(name, scoped(node), error_handler=on_error(END))
    return builder


def chain(builder: Builder, *names: str) -> None:
    """Each node leads to the next, unless it has ended the run."""
    for source, target in pairwise(names):
        builder.add_conditional_edges(source, has_ended, {False: target, True: END})


def has_ended(state: AgentState) -> bool:
    return bool(state["status"])


def on_error(then: str) -> Any:
    """An error fails the run and goes on to `then`, so that the files are still restored."""

    def handler(state: AgentState, error: NodeError) -> Command[str]:
        cause = error.error
        logging.getLogger("mini_cursor").debug("The %s step failed", error.node, exc_info=cause)
        text, spent = describe_error(cause), spent_before(cause, Usage(**state["run"]["usage"]))
        scope_of(state).emit(Error(content=text))
        return Command(
            update=merged(ended("failed", text), {"run": {"usage": spent.model_dump()}}), goto=then
        )

    return handler
