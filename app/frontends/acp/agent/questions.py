"""Our questions as ACP's permission requests. An option's id is the answer that it gives."""

from pathlib import Path

from acp import schema

from ....schemas.approval import Question
from ....session import WITHOUT_FEEDBACK
from .. import FEEDBACK
from ..markdown import block
from .diffs import edits

_OPTIONS: dict[str, tuple[str, schema.PermissionOptionKind]] = {
    "yes": ("Allow", "allow_once"),
    "keep": ("Keep this attempt", "allow_once"),
    "each": ("Allow, and show each edit", "allow_once"),
    "conversation": ("Allow in this conversation", "allow_always"),
    "always": ("Always allow in this folder", "allow_always"),
    "no": ("Refuse", "reject_once"),
    "restore": ("Restore the files", "reject_once"),
    FEEDBACK: ("Say what to change", "reject_once"),
    "never": ("Never in this folder", "reject_always"),
}
_AT_A_LIMIT = {"yes": "Go on", "no": "Stop, and keep the work"}
_KINDS: dict[str, schema.ToolKind] = {"plan": "edit", "write": "edit", "stuck": "edit", "command": "execute"}


def options_of(question: Question) -> list[schema.PermissionOption]:
    """The plain yes and no come first of their kinds, which is what a client that chooses by kind takes."""
    offered = {*question.options, *(() if question.kind == "stuck" else ("yes", "no"))}
    offered |= set() if question.kind in WITHOUT_FEEDBACK else {FEEDBACK}
    names = _AT_A_LIMIT if question.kind == "limit" else {}
    return [
        schema.PermissionOption(option_id=answer, name=names.get(answer, name), kind=kind)
        for answer, (name, kind) in _OPTIONS.items()
        if answer in offered
    ]


def call_of(question: Question, root: Path) -> schema.ToolCallStart:
    """ACP asks only about tool calls, so a question is one."""
    plan, lines = question.plan, question.summary.split("\n")
    risks = [f"Risk: {risk}" for risk in plan.risks] if plan else []
    changes = edits(root, question.diff or "")
    paths = [change.path for change in changes] or [
        str(root / p) for p in (plan.files_to_change if plan else ())
    ]
    only_commands = plan and not plan.files_to_change
    return schema.ToolCallStart(
        tool_call_id=f"question-{question.id}",
        title=f"Plan: {plan.objective}" if plan else lines[-1 if question.kind == "write" else 0],
        kind="execute" if only_commands else _KINDS.get(question.kind, "other"),
        status="pending",
        content=[*changes, verbatim("\n".join([*risks, *lines]))],
        locations=[schema.ToolCallLocation(path=path) for path in dict.fromkeys(paths)],
    )


def verbatim(text: str) -> schema.ContentToolCallContent:
    return schema.ContentToolCallContent(content=schema.TextContentBlock(text=block(text)))
