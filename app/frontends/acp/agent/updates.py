"""Our events as ACP's session updates, live or from a conversation's log."""

import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from acp import schema
from pydantic import TypeAdapter, ValidationError

from ....core.titles import ROUTE_TITLES, call_kind, call_title
from ....core.tokens import listed
from ....schemas import events
from ....schemas.approval import Answer
from ....session import Conversation
from ..markdown import block, span
from .diffs import edits
from .questions import call_of, verbatim

Update = (
    schema.UserMessageChunk
    | schema.AgentMessageChunk
    | schema.AgentThoughtChunk
    | schema.ToolCallStart
    | schema.ToolCallProgress
    | schema.AgentPlanUpdate
    | schema.AvailableCommandsUpdate
    | schema.CurrentModeUpdate
    | schema.UsageUpdate
)


class Markdown(events.Notice):
    """A notice that is written for the editor. The agent's own notices are plain text."""


@dataclass
class _OpenCall:
    event: events.ToolCall
    diffs: list[str] = field(default_factory=list)
    edits: list[schema.FileEditToolCallContent] = field(default_factory=list)


class Updates:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._steps: list[str] = []
        self._question: events.Approval | None = None
        self._open: dict[str, _OpenCall] = {}
        self._last_text = ""
        """The type of the event that the message so far ends with."""
        self._context_tokens = 0
        self._checks: dict[str, str] = {}
        """The id of the call that shows each running check, by its command."""

    def of(self, event: events.Event) -> Iterator[Update]:
        match event:
            case events.Start():
                self._steps = []
                yield from self._unfinished()
            case events.Route():
                yield schema.AgentThoughtChunk(content=_text(f"{ROUTE_TITLES[event.task_type]}\n\n"))
            case events.Thinking():
                yield schema.AgentThoughtChunk(content=_text(event.content))
            case events.Message() | Markdown():
                yield self._say(event.type, event.content)
            case events.Notice():
                yield self._say(event.type, _notice(event))
            case events.Review() if event.requires_changes:
                yield self._say(event.type, f"Review: {event.feedback}")
            case events.Plan():
                self._steps = event.plan.steps or [event.plan.objective]
                yield from self._plan("pending")
            case events.Approval():
                self._question = event
                yield call_of(event, self._root)
            case events.ToolCall() if event.parent:
                began = self._began(event)
                yield began.model_copy(update={"title": f"Sub-agent: {began.title}"})
            case events.ToolCall():
                yield self._began(event)
            case events.Diff():
                yield from self._changed(event)
            case events.ToolResult() | events.ToolFailure():
                yield self._ended(event.id, event.content, ok=event.type == "tool_result" and event.ok)
            case events.CheckRun():
                yield from self._check_ended(event)
            case events.Progress() if event.check:
                yield self._check_runs(event.check)
            case events.Progress() if abs(event.context_tokens - self._context_tokens) >= 50:
                if event.context_window:
                    self._context_tokens = event.context_tokens
                    yield schema.UsageUpdate(used=event.context_tokens, size=event.context_window)
            case events.Done():
                yield from self._unfinished()
                yield from self._plan("completed" if event.status in ("passed", "unchecked") else "pending")
                if event.status != "answered" or event.summary:
                    yield self._say(event.type, _receipt(event))

    def answered(self, reply: str) -> Iterator[Update]:
        question, self._question = self._question, None
        if question:
            approved = Answer.parse(reply, question).approved
            yield schema.ToolCallProgress(
                tool_call_id=f"question-{question.id}", status="completed" if approved else "failed"
            )
            if approved and question.kind == "plan":
                yield from self._plan("in_progress")

    def new_turn(self) -> None:
        self._last_text = ""

    def replay(self, conversation: Conversation) -> Iterator[Update]:
        kinds = [kind.model_fields["type"].default for kind in get_args(get_args(events.Event)[0])]
        reader: TypeAdapter[events.Event] = TypeAdapter(events.Event)
        for record in conversation.records("answer", *kinds):
            if typed := record["task"] if record["type"] == "start" else self._feedback_in(record):
                self.new_turn()
                yield schema.UserMessageChunk(content=_text(typed))
            if record["type"] == "answer":
                yield from self.answered(record["content"])
                continue
            with suppress(ValidationError):  # Another release may have logged it in another shape.
                yield from self.of(reader.validate_python(record))
        yield from self._unfinished()

    def _feedback_in(self, record: dict[str, Any]) -> str:
        is_answer = record["type"] == "answer"
        return Answer.parse(record["content"], self._question).note if is_answer and self._question else ""

    def _say(self, kind: str, text: str) -> Update:
        goes_on = not self._last_text or kind == self._last_text == "message"
        self._last_text = kind
        return schema.AgentMessageChunk(content=_text(text if goes_on else f"\n\n{text}"))

    def _plan(self, status: schema.PlanEntryStatus) -> Iterator[Update]:
        """A run does not go step by step, so all steps share one status."""
        if self._steps:
            entries = [
                schema.PlanEntry(content=step, priority="medium", status=status) for step in self._steps
            ]
            yield schema.AgentPlanUpdate(entries=entries)

    def _began(self, call: events.ToolCall) -> schema.ToolCallStart:
        self._open[call.id] = _OpenCall(call)
        self._last_text = self._last_text and call.type
        kind = call_kind(call.name)
        path = None if kind == "other" else call.arguments.get("path")
        return schema.ToolCallStart(
            tool_call_id=call.id,
            title=call_title(call.name, call.arguments),
            kind=kind,
            status="in_progress",
            locations=[schema.ToolCallLocation(path=str(self._root / path))]
            if isinstance(path, str)
            else None,
            raw_input=call.arguments,
        )

    def _check_runs(self, check: events.RunningCheck) -> Update:
        content: list[Any] = [verbatim(check.last_line)] if check.last_line else []
        status: schema.ToolCallStatus = "pending" if check.is_over else "in_progress"
        if call := self._checks.get(check.command):
            return schema.ToolCallProgress(tool_call_id=call, status=status, content=content)
        call = self._checks[check.command] = uuid.uuid4().hex
        return schema.ToolCallStart(
            tool_call_id=call, title=check.command, kind="execute", status=status, content=content
        )

    def _check_ended(self, check: events.CheckRun) -> Iterator[Update]:
        title = f"{check.command} ({check.stage})"
        content: list[Any] = [verbatim(check.summary)]
        if call := self._checks.pop(check.command, None):
            status: schema.ToolCallStatus = "completed" if check.ok else "failed"
            yield schema.ToolCallProgress(tool_call_id=call, title=title, status=status, content=content)
        elif check.stage != "stopped":
            yield _whole_call(title, "execute", content, ok=check.ok)

    def _changed(self, diff: events.Diff) -> Iterator[Update]:
        changes = edits(self._root, diff.diff)
        if call := next(reversed(self._open.values()), None):
            call.diffs.append(diff.diff)
            call.edits += changes
        else:
            yield _whole_call(f"Changed {diff.path}", "edit", changes, ok=True)

    def _ended(self, call: str, result: str, *, ok: bool) -> Update:
        update = schema.ToolCallProgress(
            tool_call_id=call, status="completed" if ok else "failed", content=[verbatim(result)]
        )
        if (ended := self._open.pop(call, None)) and ended.diffs:
            update.content = [*ended.edits, verbatim(result)]
            update.title = call_title(ended.event.name, ended.event.arguments, ended.diffs)
        return update

    def _unfinished(self) -> Iterator[Update]:
        """What a stopped or killed run left open would spin in the editor for ever."""
        yield from self.answered("no")
        calls, self._checks = [*self._open, *self._checks.values()], {}
        for call in calls:
            yield self._ended(call, "The task was stopped.", ok=False)


def _text(text: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(text=text)


def _whole_call(title: str, kind: schema.ToolKind, content: list[Any], *, ok: bool) -> Update:
    return schema.ToolCallStart(
        tool_call_id=uuid.uuid4().hex,
        title=title,
        kind=kind,
        status="completed" if ok else "failed",
        content=content,
    )


def _notice(notice: events.Notice) -> str:
    """Markdown would join the lines below a heading, such as a compiler's errors, and eat their signs."""
    heading, _, rest = notice.content.partition("\n")
    return f"{heading}\n\n{block(rest)}" if rest.strip() and not notice.said else notice.content


def _receipt(done: events.Done) -> str:
    summary = done.summary.replace("`--continue`", "`/resume`")
    facts = [f"Changed: {', '.join(map(span, done.changed_files))}"] if done.changed_files else []
    facts += [f"Proved by: {listed([span(test) for test in done.proved_by])}"] if done.proved_by else []
    facts += [f"Checked: {span(check)}" for check in done.checks]
    facts += [f"Not checked: {span(gap)}" for gap in done.not_checked]
    head = ": ".join(filter(None, [f"**{done.status}**", summary]))
    return "\n".join([head, *(f"- {fact}" for fact in facts)])
