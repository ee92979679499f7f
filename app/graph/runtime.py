"""Joins plain node functions to LangGraph: the run's scope, its questions, and what follows an error."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from threading import Event as Flag
from typing import Any

from langgraph.config import get_config
from langgraph.errors import NodeError
from langgraph.graph import END, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import get_runtime
from langgraph.types import Command

from ..core.errors import ServerGone, Suspended, describe_error
from ..core.scope import Scope, check_cancelled, current_scope, emit, entered, spent_before
from ..schemas.approval import Answer, Question, QuestionKind
from ..schemas.events import Approval, Error, Progress, Stage, Usage
from ..schemas.plan import ExecutionPlan
from .answers import wait_for_answer
from .state import AgentState, RunContext, Update, ended, merged
from .views import with_note

Node = Callable[[Any], AgentState]
"""From a subgraph's state to its update."""
Builder = StateGraph[Any, RunContext, Any, Any]
Compiled = CompiledStateGraph[Any, RunContext, Any, Any]


def run_context() -> RunContext:
    return get_runtime(RunContext).context or {}


def process_owner(state: AgentState) -> str:
    return run_context().get("conversation_id") or state["run"]["id"]


def scope_of(state: AgentState) -> Scope:
    context, write = run_context(), get_runtime().stream_writer
    return Scope(
        Path(state["run"]["workspace"]),
        flags=state["run"]["flags"] | context.get("flags", {}),
        run_id=state["run"]["id"],
        emit=context.get("emit") or (lambda event: write(event.model_dump(mode="json"))),
        cancel=context.get("cancel") or Flag(),
        usage=Usage(**state["usage"]),
        said=context.get("said", set(state["run"]["notices"])),
        progress=context.get("progress") or (lambda event: None),
    )


def show_stage(stage: Stage) -> None:
    scope = current_scope()
    scope.stage = stage
    scope.progress(Progress(stage=stage))


def scoped(function: Node) -> Any:
    """A node that runs inside its run's scope, and saves what it spent."""

    # LangGraph gives a node only the keys of its annotation, and `AgentState` has no private ones.
    def node(state: Any) -> Update:
        with entered(scope_of(state)) as scope:
            check_cancelled()
            correction = run_context().get("correction", "")
            corrected = with_note(state, "" if correction in state["task"]["notes"] else correction)
            try:
                update = function(merged(state, corrected))
            except ServerGone as error:
                if state["approved"] and run_context().get("can_resume"):
                    raise Suspended from error
                raise
            spent: Update = {"usage": scope.usage.model_dump(), "run": {"notices": sorted(scope.said)}}
            return merged(corrected, update, spent)

    return node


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
        builder.add_conditional_edges(source, unless_ended, {False: target, True: END})


def unless_ended(state: AgentState) -> bool:
    return bool(state["status"])


def on_error(then: str) -> Any:
    """An error fails the run and goes on to `then`, so that the files are still restored."""

    def handler(state: AgentState, error: NodeError) -> Command[str]:
        cause = error.error
        logging.getLogger("mini_cursor").debug("The %s step failed", error.node, exc_info=cause)
        text, spent = describe_error(cause), spent_before(cause, Usage(**state["usage"]))
        scope_of(state).emit(Error(content=text))
        return Command(update=merged(ended("failed", text), {"usage": spent.model_dump()}), goto=then)

    return handler


def ask(
    kind: QuestionKind,
    summary: str,
    *,
    grantable: bool,
    plan: ExecutionPlan | None = None,
    diff: str | None = None,
    options: Sequence[str] = (),
) -> Answer:
    """Put one question. LangGraph runs the asking node again on resume, so it must have done nothing yet.

    `grantable` says whether approving in advance, as `--yes` does, covers it.
    """
    context, scope = run_context(), current_scope()
    approve = context.get("approve")
    if approve is True and grantable:
        return Answer(approved=True, by_person=False)
    # The step's own id tells apart two questions in the same words, and stays when the step is run again.
    step = get_config()["metadata"]["langgraph_checkpoint_ns"]
    name = hashlib.sha256(repr((scope.run_id, step, summary, diff)).encode()).hexdigest()[:12]
    question = Question(id=name, kind=kind, summary=summary, plan=plan, diff=diff, options=list(options))
    if not callable(approve) and context.get("attended", approve is None):
        return wait_for_answer(question)
    payload = question.model_dump(mode="json", exclude_none=True)
    emit(Approval(**payload))
    return (
        Answer.parse(approve(payload), question)
        if callable(approve)
        else Answer(approved=False, by_person=False)
    )
