"""What another agent reports of one turn, as our events."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from acp import schema

from ....project.workspace.diffs import unified_diff
from ....schemas import events
from ....schemas.plan import ExecutionPlan
from ....schemas.task import Status
from .. import STATUS
from ..markdown import unwrapped

_HARMLESS = ("read", "search", "think", "fetch", "switch_mode")
_GAVE_UP = {
    "refusal": "The agent refused to go on.",
    "max_tokens": "The agent reached its limit of tokens.",
    "max_turn_requests": "The agent reached its limit of model calls.",
}


@dataclass
class RemoteCall:
    """A tool call, with all its updates so far."""

    id: str
    title: str = "tool"
    kind: str = "other"
    status: str = "pending"
    raw_input: Any = None
    paths: list[str] = field(default_factory=list)
    diffs: list[events.Diff] = field(default_factory=list)
    text: str = ""
    shown_title: str = ""
    is_over: bool = False

    def details(self) -> str:
        """All that a person needs in order to judge it, each thing once."""
        said = self.text if self.title in self.text else f"{self.title}\n{self.text}"
        given = self.raw_input
        command = given.get("command") if isinstance(given, dict) else None
        if isinstance(command, str):
            more = [command]
        else:
            more = [json.dumps(given, ensure_ascii=False)] if given and not self.diffs else []
        more += [] if self.diffs else self.paths
        return "\n".join([said.strip(), *(each for each in more if each not in said)])


class Story:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._calls: dict[str, RemoteCall] = {}
        self._steps: list[str] = []
        self._steps_done = 0
        self._changed: list[str] = []
        self._acted = False
        self.was_refused = False

    def of(self, update: object) -> Iterator[events.Event]:
        match update:
            case schema.AgentMessageChunk():
                yield events.Message(content=_text_of(update.content))
            case schema.AgentThoughtChunk():
                yield events.Thinking(content=_text_of(update.content))
            case schema.ToolCallStart() | schema.ToolCallProgress():
                yield from self._progress(self.call(update), update)
            case schema.AgentPlanUpdate():
                yield from self.plan([(entry.content, entry.status) for entry in update.entries])
            case schema.SessionUpdateNotice():
                yield events.Notice(content=": ".join(filter(None, [update.title, update.description])))

    def plan(self, entries: Sequence[tuple[str, str]]) -> Iterator[events.Event]:
        """The agent sends its whole plan each time. It is printed only when its steps change."""
        steps, done = [step for step, _ in entries], sum(status == "completed" for _, status in entries)
        count = f"{len(steps)} step{'s' * (len(steps) != 1)}"
        if steps and steps != self._steps:
            yield events.Plan(plan=ExecutionPlan(objective=count, steps=steps))
        if done and done != self._steps_done:
            yield events.Notice(content=f"{done} of {count} done")
        self._steps, self._steps_done = steps, done

    def call(self, update: schema.ToolCall | schema.ToolCallUpdate) -> RemoteCall:
        call = self._calls.get(update.tool_call_id) or RemoteCall(update.tool_call_id)
        if call.is_over and isinstance(update, schema.ToolCallStart):
            call = RemoteCall(call.id)
        self._calls[call.id] = call
        call.title, call.kind = update.title or call.title, update.kind or call.kind
        call.status, call.raw_input = update.status or call.status, update.raw_input or call.raw_input
        call.paths = [self._name(place.path) for place in update.locations or ()] or call.paths
        if content := update.content:
            diffs = [self._diff(each) for each in content if isinstance(each, schema.Diff)]
            texts = [
                unwrapped(_text_of(each.content)) for each in content if isinstance(each, schema.Content)
            ]
            call.diffs, call.text = diffs or call.diffs, "\n".join(texts)
        return call

    def decided(self, call: RemoteCall, *, allowed: bool) -> None:
        """The question showed the call's title and text, so they are not shown again."""
        call.shown_title, call.text, call.is_over = call.title, "", not allowed
        self._acted |= allowed and call.kind not in _HARMLESS
        self.was_refused |= not allowed

    def waiting(self) -> Iterator[events.Event]:
        """A pending call is held back until a quiet moment, since a question about it often follows."""
        for call in self._calls.values():
            yield from self._announce(call)

    def done(self, response: schema.PromptResponse) -> events.Done:
        """Never `passed`: no check of ours stands behind it."""
        reported = (response.field_meta or {}).get(STATUS)
        changed = [] if reported else list(dict.fromkeys(self._changed))
        status, summary = self._ending(response.stop_reason, reported)
        return events.Done(status=status, summary=summary, changed_files=changed)

    def _ending(self, reason: str, reported: object) -> tuple[Status, str]:
        if reason == "cancelled":
            return "cancelled", ""
        if reason in _GAVE_UP or reported == "failed":
            return "failed", _GAVE_UP.get(reason, "")
        if reported in ("passed", "unchecked") or (self._acted and not reported):
            return "unchecked", "This is the agent's own account. `connect` runs no checks."
        if reported == "rejected" or (self.was_refused and not reported):
            return "rejected", ""
        return "answered", ""

    def _progress(
        self, call: RemoteCall, update: schema.ToolCall | schema.ToolCallUpdate
    ) -> Iterator[events.Event]:
        if call.status == "pending" or call.is_over:
            return
        call.is_over = call.status != "in_progress"
        # An edit's title may gain its line counts at the end, which is not worth a second row.
        if not (call.is_over and call.diffs and call.shown_title and call.title.startswith(call.shown_title)):
            yield from self._announce(call)
        result = call.text or _raw_text(update.raw_output)
        self._acted |= call.kind not in _HARMLESS and (call.status != "failed" or call.kind == "execute")
        if call.status == "failed":
            yield events.ToolFailure(id=call.id, name=call.title, content=result or "It failed.")
        elif call.is_over:
            yield from call.diffs
            is_edit = call.kind in ("edit", "delete", "move")
            self._changed += [diff.path for diff in call.diffs] or call.paths * is_edit
            if result:
                name = "run_terminal_command" if call.kind == "execute" else call.title
                yield events.ToolResult(id=call.id, name=name, content=result)

    def _announce(self, call: RemoteCall) -> Iterator[events.Event]:
        if call.shown_title != call.title:
            call.shown_title = call.title
            paths = " ".join(path for path in call.paths if path not in call.title)
            yield events.ToolCall(id=call.id, name=call.title, arguments={"path": paths} if paths else {})

    def _diff(self, edit: schema.Diff) -> events.Diff:
        name = self._name(edit.path)
        return events.Diff(path=name, diff=unified_diff(name, edit.old_text, edit.new_text))

    def _name(self, path: str) -> str:
        place = Path(path)
        return place.relative_to(self._root).as_posix() if place.is_relative_to(self._root) else path


def _text_of(content: object) -> str:
    match content:
        case schema.TextContentBlock():
            return content.text
        case schema.ResourceContentBlock():
            return content.uri
        case schema.EmbeddedResourceContentBlock(resource=schema.TextResourceContents() as resource):
            return resource.text
    return "[an image, sound or binary data]"


def _raw_text(output: object) -> str:
    parts = output.values() if isinstance(output, dict) else [output]
    return "\n".join(part for part in parts if isinstance(part, str) and part)
