"""Checks a plan, so that the user sees only one that can be carried out."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from ..core.chat import Request, parsed
from ..core.errors import ModelError, ToolError
from ..core.llm import current_model
from ..core.scope import current_scope
from ..project.file_names import FileNames
from ..project.workspace import Change, Workspace
from ..prompts import planner as prompts
from ..prompts.fork import Fork
from ..prompts.transcript import entry, sections
from ..schemas.plan import ExecutionPlan
from .evidence import weakenings
from .instructions import project_instructions
from .near_matches import near_matches
from .supervisor import require_task


def create_plan(task: str, retrieved_context: str) -> ExecutionPlan:
    """A plan from one reply, for a program that has no run."""
    task, workspace, model = require_task(task), Workspace(current_scope().root), current_model()
    transcript = [
        entry("agents_md", project_instructions(workspace, model.window)),
        entry("request", task),
        entry("code", sections(("Code", retrieved_context))),
    ]
    problem = ""
    for _ in range(2):
        request = Request(model.window // 4, schema=prompts.SCHEMA)
        reply = Fork(model, transcript, task).ask(
            request, prompts.RULES, sections(("What was wrong", problem))
        )
        problem = "Its reply was not the JSON that was asked for."
        try:
            if plan := parsed(reply, ExecutionPlan):
                return checked_plan(workspace, plan)
        except ToolError as error:
            problem = str(error)
    raise ModelError(f"The model made no usable plan. {problem} Name the file in the task, and try again.")


def checked_plan(workspace: Workspace, plan: ExecutionPlan) -> ExecutionPlan:
    """The plan with real paths. Raises ToolError for one that no edit could reach."""
    tests = existing(workspace, _files(workspace, plan.tests_to_update))
    files = list(dict.fromkeys([*_files(workspace, plan.files_to_change), *tests]))
    twins = near_matches(workspace.root, files)
    doubts = [f"{new} does not exist, and would be made beside {old}." for new, old in twins.items()]
    return ExecutionPlan(
        objective=plan.objective.strip(),
        files_to_inspect=existing(workspace, plan.files_to_inspect),
        files_to_change=files,
        steps=plan.steps,
        risks=[*plan.risks, *doubts],
        commands=list(dict.fromkeys(filter(None, map(str.strip, plan.commands)))),
        tests_to_update=tests,
    )


def plan_of_edits(objective: str, changes: Sequence[Change]) -> ExecutionPlan:
    """The plan of a model that began to edit without one."""
    renames = {old: new for change in changes for old, new in change.renames.items()}
    return ExecutionPlan(
        objective=objective,
        files_to_change=list(dict.fromkeys(change.path for change in changes)),
        risks=[change.note for change in changes if change.note],
        tests_to_update=list(weakenings(changes, renames)),
    )


def extended(plan: ExecutionPlan, further: ExecutionPlan) -> ExecutionPlan:
    """`plan` with a further plan's files, steps and commands added."""
    lists = {name: value for name, value in further.model_dump().items() if isinstance(value, list)}
    joined = {name: list(dict.fromkeys([*getattr(plan, name), *value])) for name, value in lists.items()}
    return plan.model_copy(update=joined)


def existing(workspace: Workspace, paths: Iterable[str]) -> list[str]:
    """Those of `paths` that are files of the project, each by its path from the top."""
    found = []
    for path in paths:
        with suppress(ToolError, OSError):
            if (workspace.root / (relative := workspace.relative(path))).is_file():
                found.append(relative)
    return list(dict.fromkeys(found))


def _files(workspace: Workspace, words: Iterable[str]) -> list[str]:
    """The paths as the disk spells them. A plan that lists two spellings means two files, as in a rename."""
    names, paths = FileNames(workspace.root), [_file(workspace, word) for word in words]
    return [path if (real := names.respelled(path)) in paths else _file(workspace, real) for path in paths]


def _file(workspace: Workspace, word: str) -> str:
    """A line or a symbol after the path is dropped."""
    path = workspace.relative(re.sub(r"(::[\w.:]+|:\d+(-\d+)?)$", "", word.strip().strip("`")))
    if workspace.exists(path) and (workspace.root / path).is_dir():
        raise ToolError(f"{word} is a folder; name the files.")
    return path
