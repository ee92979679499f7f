"""What is said of each event, and in which colour."""

import re
from collections.abc import Iterable, Iterator, Mapping
from textwrap import indent
from typing import Any

from ...core.titles import ROUTE_TITLES, call_title
from ...core.tokens import listed
from ...schemas import events
from ...schemas.plan import ExecutionPlan
from .screen import printable
from .status import duration

Lines = Iterator[tuple[str, str]]
"""Text and its style. Empty text asks for a gap."""

_GAP = ("", "")
_RESULT_LINES = 15
_MINUS = "\N{MINUS SIGN}"
_STATUS_STYLES = {"answered": "green", "passed": "green", "unchecked": "yellow", "failed": "red"}
_WHEN = {"before": "before the change", "after": "after the change"}


def lines_for(event: events.Event) -> Lines:
    match event:
        case events.Route():
            yield ROUTE_TITLES[event.task_type], "dim"
        case events.Plan():
            yield from _plan(event.plan)
        case events.ToolCall() if event.parent:
            yield f"  Sub-agent: {tool_call(event.name, event.arguments)}", "dim"
        case events.ToolResult() if event.parent:
            return
        case events.ToolCall():
            yield tool_call(event.name, event.arguments), "yellow"
        case events.ToolResult() if event.name in ("run_terminal_command", "process"):
            yield indent(_last_lines(event.content.rstrip()), "  "), "magenta"
        case events.ToolFailure():
            yield indent(_last_lines(event.content), "  "), "red"
        case events.CheckRun() if event.stage != "stopped":
            style = "dim" if event.stage == "traced" else "green" if event.ok else "red"
            yield f"{event.command} ({_WHEN.get(event.stage, event.stage)}): {event.summary}", style
        case events.Review() if event.requires_changes:
            yield f"Review: {event.feedback}", "yellow"
        case events.Notice():
            yield event.content, "dim"


def tool_call(name: str, arguments: Mapping[str, Any], diffs: Iterable[str] = ()) -> str:
    title = call_title(name, arguments, diffs)
    return title if printable(_MINUS) == _MINUS else title.replace(_MINUS, "-")


def question(approval: events.Approval) -> Lines:
    details, _, asked = approval.summary.rpartition("\n")
    yield _GAP
    if details:
        yield details, ""
    yield asked, "bold"


def receipt(done: events.Done, *, in_chat: bool) -> Lines:
    summary, usage = done.summary, done.usage
    if in_chat:
        summary = "" if done.status == "cancelled" else re.sub(r"`mini-cursor (undo|redo)`", r"/\1", summary)
        summary = summary.replace("`--continue`", "/resume")
    yield _GAP
    yield done.status + (f": {summary}" if summary else ""), f"bold {_STATUS_STYLES.get(done.status, '')}"
    lines = [f"Changed: {', '.join(done.changed_files)}"] if done.changed_files else []
    lines += [f"Proved by: {listed(done.proved_by)}"] if done.proved_by else []
    lines += [f"Checked: {check}" for check in done.checks]
    lines += [f"Not checked: {gap}" for gap in done.not_checked]
    if usage.calls or done.elapsed:
        lines.append(
            f"{usage.calls} model call{'s' * (usage.calls != 1)}, {usage.input_tokens:,} tokens read, "
            f"{usage.output_tokens:,} written, {duration(done.elapsed or usage.seconds)}"
        )
    yield from ((f"  {line}", "dim") for line in lines)


def _plan(plan: ExecutionPlan) -> Lines:
    yield _GAP
    yield f"Plan: {plan.objective}", "bold"
    for number, step in enumerate(plan.steps, 1):
        yield f"  {number}. {step}", ""
    if plan.suspects:
        yield f"  Suspects: {', '.join(plan.suspects)}", ""
    for risk in plan.risks:
        yield f"  Risk: {risk}".replace("\n", "\n    "), "yellow"
    yield _GAP


def _last_lines(text: str) -> str:
    lines = text.split("\n")
    hidden = len(lines) - _RESULT_LINES
    return "\n".join([f"({hidden} earlier lines)", *lines[hidden:]]) if hidden > 0 else text
