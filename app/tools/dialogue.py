"""The tools by which the model speaks to the user and to the harness."""

from typing import Any, Literal

from ..core.errors import ToolError
from ..schemas.plan import ExecutionPlan
from ..services.permissions import Preview
from ..services.planner import checked_plan
from .tool import Result, ToolContext, tool


@tool("plans", unlisted=["files_to_inspect"], is_dialogue=True)
def propose_plan(
    context: ToolContext,
    objective: str,
    files_to_change: list[str] | None = None,
    steps: list[str] | None = None,
    commands: list[str] | None = None,
    tests_to_update: list[str] | None = None,
    files_to_inspect: list[str] | None = None,
    risks: list[str] | None = None,
) -> Result:
    """Ask approval to change files or run commands. files_to_change includes new files. \
tests_to_update are test files whose expectations must change. Leave out what is empty."""
    plan = ExecutionPlan(
        objective=objective,
        files_to_change=files_to_change or [],
        steps=steps or [],
        commands=commands or [],
        tests_to_update=tests_to_update or [],
        files_to_inspect=files_to_inspect or [],
        risks=risks or [],
    )
    plan = checked_plan(context.workspace, plan)
    if context.approved_plan and not _asks_for_more(plan, context.approved_plan):
        raise ToolError("All of this is approved already. Carry it out.")
    return Result("", ending="planned", plan=plan)


def _asks_for_more(plan: ExecutionPlan, approved: dict[str, Any]) -> bool:
    permissions = plan.model_dump(include={"files_to_change", "commands", "tests_to_update"})
    return any(set(asked) - set(approved[name]) for name, asked in permissions.items())


def _question(context: ToolContext, question: str) -> Preview:
    return Preview("reads", question=question)


@tool("reads", preview=_question, is_dialogue=True)
def ask_user(context: ToolContext, question: str) -> str:
    """Ask the user what the code cannot answer."""
    return context.answer or "There is no answer. Decide as you think best, or conclude that you cannot."


@tool("reads", is_dialogue=True)
def conclude(context: ToolContext, outcome: Literal["no_change", "cannot"], reason: str) -> Result:
    """Stop, because no change is needed or none can be made."""
    return Result(reason, ending=outcome)
