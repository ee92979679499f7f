"""When the model is done, the project's formatter tidies the lines that the run wrote, and no others."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from ..core.errors import ToolError
from ..core.scope import notify
from ..core.settings import Settings
from ..project.formatters import Formatter, formatted, formatter_for
from ..project.workspace import FileChange, Workspace, edits
from ..project.workspace.diffs import opcodes, split_lines
from ..schemas.plan import ExecutionPlan
from ..schemas.transcript import Entry
from ..tools.tool import ToolContext
from .extension import Extension, Step

Hunk = tuple[int, int, list[str]]
"""The start and end of a range of rows, and the lines that replace it."""


def _disclose(context: ToolContext, plan: ExecutionPlan) -> list[str]:
    paths = plan.files_to_change if context.settings.auto_format else []
    formatters = (formatter_for(context.workspace.root, path) for path in paths)
    return list(dict.fromkeys(_disclosure(each) for each in formatters if each))


def _disclosure(formatter: Formatter) -> str:
    return f"New lines are formatted by the project's {formatter.name}."


def _format_when_done(step: Step, reply: Entry) -> None:
    """After each edit would be too early: the model's next edit would quote lines that have changed."""
    workspace = step.context.workspace
    if reply.get("calls") or not step.permit["disclosed"]:
        return
    for change in workspace.changes_beyond_git():
        formatter = formatter_for(workspace.root, change.path)
        is_ours = change.after and change.path in step.permit["writable"]
        if not (is_ours and formatter and _disclosure(formatter) in step.permit["disclosed"]):
            continue
        try:
            if not format_change(workspace, step.context.settings, formatter, change):
                notify(f"{formatter.name} fails on {change.path}, which is left unformatted.", once=True)
        except ToolError as error:
            notify(f"{change.path} is left unformatted. {error}", once=True)


FORMATTING = Extension(disclose=_disclose, after_model=_format_when_done)


def format_change(workspace: Workspace, settings: Settings, formatter: Formatter, change: FileChange) -> bool:
    """False if the formatter fails on the file."""
    text = change.after or ""
    run = partial(formatted, formatter, workspace.root, settings, change.path)
    whole = run(text)
    if whole is None:
        return False
    tidy = only_new_lines(change.before or "", text, whole, run)
    if tidy != text and workspace.read_text(change.path) == text:
        workspace.apply(edits.reformat(workspace, change.path, tidy))
    return True


def only_new_lines(before: str, after: str, whole: str, run: Callable[[str], str | None]) -> str:
    """`after`, with those of the formatter's changes in `whole` that touch no line of `before`."""
    lines = split_lines(after)
    codes = opcodes(split_lines(before), lines)
    new = {row for tag, _, _, start, end in codes if tag != "equal" for row in range(start, end)}
    for start, end, replacement in reversed(list(_hunks(lines, split_lines(whole)))):
        is_ours = new.issuperset(range(start, end)) if end > start else bool({start - 1, start} & new)
        if is_ours:
            lines[start:end] = replacement
    result = "".join(lines)
    # Half of a formatter's work can change the meaning, as when a block is indented anew in part.
    return result if result in (after, whole) or run(result) == whole else after


def _hunks(old: list[str], new: list[str]) -> Iterator[Hunk]:
    """As small as they can be: a run of changed lines is cut wherever both sides have said the same."""
    for tag, start, end, new_start, new_end in opcodes(old, new):
        while tag != "equal" and (start < end or new_start < new_end):
            row, new_row = _next_cut(old[start:end], new[new_start:new_end])
            yield start, start + row, new[new_start : new_start + new_row]
            start, new_start = start + row, new_start + new_row


def _next_cut(old: list[str], new: list[str]) -> tuple[int, int]:
    if old and new and bool(old[0].strip()) != bool(new[0].strip()):
        return (0, 1) if old[0].strip() else (1, 0)
    row, new_row = 1, 1
    while row <= len(old) and new_row <= len(new):
        said, new_said = _essence(old[:row]), _essence(new[:new_row])
        if said == new_said:
            return row, new_row
        row, new_row = (row + 1, new_row) if len(said) < len(new_said) else (row, new_row + 1)
    return len(old), len(new)


def _essence(lines: list[str]) -> str:
    return re.sub(r"""[\s"',;]""", "", "".join(lines))
