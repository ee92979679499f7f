"""Joins plain node functions to LangGraph: the run's scope, its questions, and what follows an error."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Event as Flag
from typing import Any, cast

from langgraph.errors import NodeError
from langgraph.graph import END, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import get_runtime
from langgraph.types import Command, interrupt

from ..core.errors import describe_error
from ..core.scope import Scope, check_cancelled, current_scope, emit, entered, spent_before
from ..schemas.approval import Answer, Question, QuestionKind
from ..schemas.events import Approval, Error, Progress, Usage
from ..schemas.plan import ExecutionPlan
from .stages import stage_of
from .state import AgentState, RunContext, Update

Node = Callable[[AgentState], Update]
Builder = StateGraph[AgentState, RunContext, Any, Any]
Compiled = CompiledStateGraph[AgentState, RunContext, Any, Any]


def run_context() -> RunContext:
    return get_runtime(RunContext).context or {}


def scope_of(state: AgentState) -> Scope:
    context, write = run_context(), get_runtime().stream_writer
    return Scope(
        Path(state["workspace"]),
        flags=state["flags"] | context.get("flags", {}),
        run_id=state["run_id"],
        emit=context.get("emit") or (lambda event: write(event.model_dump(mode="json"))),
        cancel=context.get("cancel") or Flag(),
        usage=Usage(**state["usage"]),
        said=context.get("said", set(state["said"])),
        progress=context.get("progress") or (lambda event: None),
    )


def scoped(function: Node) -> Any:
    """A node that runs inside its run's scope, and saves what it spent."""
    stage = stage_of(function.__name__)

    def node(state: AgentState) -> Update:
        with entered(scope_of(state)) as scope:
            check_cancelled()
            if stage:
                scope.stage = stage
                scope.progress(Progress(stage=stage))
            note = run_context().get("correction")
            added = {"notes": [*state["notes"], note]} if note and note not in state["notes"] else {}
            update = function(cast("AgentState", state | added))
            return added | update | {"usage": scope.usage.model_dump(), "said": sorted(scope.said)}

    return node


def subgraph(**nodes: Node) -> Builder:
    builder: Builder = StateGraph(AgentState, context_schema=RunContext)
    add_nodes(builder, **nodes)
    return builder


def add_nodes(builder: Builder, **nodes: Node) -> None:
    for name, function in nodes.items():
        builder.add_node(name, scoped(function), error_handler=on_error(END))


def on_error(then: str) -> Any:
    """An error fails the run and goes on to `then`, so that the files are still restored."""

    def handler(state: AgentState, error: NodeError) -> Command[str]:
        cause = error.error
        logging.getLogger("mini_cursor").debug("The %s step failed", error.node, exc_info=cause)
        text, spent = describe_error(cause), spent_before(cause, Usage(**state["usage"]))
        scope_of(state).emit(Error(content=text))
        return Command(update={"status": "failed", "summary": text, "usage": spent.model_dump()}, goto=then)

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
    name = hashlib.sha256(repr((scope.run_id, scope.usage.calls, summary, diff)).encode()).hexdigest()[:12]
    question = Question(id=name, kind=kind, summary=summary, plan=plan, diff=diff, options=list(options))
    payload = question.model_dump(mode="json", exclude_none=True)
    if not callable(approve) and context.get("attended", approve is None):
        return Answer.parse(interrupt(payload), question)
    emit(Approval(**payload))
    return (
        Answer.parse(approve(payload), question)
        if callable(approve)
        else Answer(approved=False, by_person=False)
    )
