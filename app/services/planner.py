"""Asks the model for a plan, then checks and repairs it, so that the user sees only one that can be done."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal, NamedTuple

from pydantic import Field

from ..core.chat import Request, parsed
from ..core.errors import ModelError, ToolError
from ..core.llm import current_model
from ..core.scope import current_scope
from ..project.ignore import is_test_path, walk
from ..project.syntax import language_of
from ..project.workspace import Workspace
from ..prompts import planner as prompts
from ..prompts.fork import Fork
from ..prompts.transcript import entry, sections
from ..prompts.witness import HINT
from ..schemas.plan import ExecutionPlan
from ..schemas.transcript import Entry
from ..schemas.way_out import WayOut
from . import intent
from .instructions import project_instructions
from .near_matches import near_matches
from .supervisor import require_task

_OFFERED_PATHS = 6
_TEXT_FILE = re.compile(r"\.(sh|md|rst|txt|json|toml|ya?ml|ini|cfg|html|css|sql)$")
_TEST_RUN = re.compile(
    r"((uv|poetry) run |python3? -m |npx |\./)*"
    r"(pytest|unittest|jest|vitest|(npm|yarn|pnpm|go|cargo|mvnw?|gradlew?|make)( run)? test)\b"
)


@dataclass(frozen=True)
class Leads:
    """What code has already found out about where the work lies."""

    paths: Sequence[str]
    """Existing files, the likeliest first."""
    culprit: str = ""
    """The file that a failure, a name or search points at."""
    is_certain: bool = False
    """The task itself points at the culprit, by a name or a traceback, so no other file is wanted."""
    tests_may_change: bool = True
    suspect_files: Sequence[str] = ()
    """Where failing tests point, when they will also judge the change."""
    witness: str = ""
    """Where a test of the task would go. Its trace then finds the place better than a weak model does."""
    tools: Sequence[str] = ()
    """The names of the user's added tools. Calling one may be all that a plan does."""


class Planned(NamedTuple):
    result: ExecutionPlan | WayOut
    exchange: list[Entry]
    """What the model was asked and what it said, for the transcript."""


class _Draft(ExecutionPlan):
    outcome: Literal["plan", "ask", "no_change", "cannot"] = "plan"
    new_files: list[str] = Field(default_factory=list)


def create_plan(task: str, retrieved_context: str) -> ExecutionPlan:
    task, workspace, model = require_task(task), Workspace(current_scope().root), current_model()
    transcript = [
        entry("agents_md", project_instructions(workspace, model.window)),
        entry("request", task),
        entry("code", sections(("Code", retrieved_context))),
    ]
    shown = existing(workspace, intent.paths_in(retrieved_context))
    leads = Leads(shown or list(islice(walk(workspace.root), _OFFERED_PATHS)))
    result = make_plan(workspace, Fork(model, transcript, task), leads, may_decline=False).result
    assert isinstance(result, ExecutionPlan)
    return result


def make_plan(workspace: Workspace, fork: Fork, leads: Leads, *, may_decline: bool) -> Planned:
    """With `may_decline`, the model may ask, or say that nothing needs changing or that it cannot."""
    words, guided = fork.words(), not fork.model.plans
    named = [] if intent.has_traceback(words) else named_files(workspace, words, leads.paths)
    sources = [path for path in leads.paths if not is_test_path(path) or wants_tests(words)]
    tests = [path for path in leads.paths if is_test_path(path)][:3] if leads.tests_may_change else []
    paths = list(dict.fromkeys([*existing(workspace, named), *sources]))[:_OFFERED_PATHS]
    fields = _fields(words, paths, tests, guided=guided, creates=len(existing(workspace, named)) < len(named))
    if may_decline:
        fields = ["outcome", *fields]
    if guided and not fork.notes and (files := _settled_files(workspace, leads, named, paths, fields)):
        return Planned(ExecutionPlan(objective=_first_sentence(fork.task), files_to_change=files), [])
    exchange: list[Entry] = []
    planned: ExecutionPlan | None = None
    problem, rules = "", prompts.rules(fields)
    if leads.witness and not guided:
        rules += f"\n{HINT.format(path=leads.witness)}"
    # A model that got its paths wrong once picks from a list the second time, whatever its size.
    for tight in (guided, guided or bool(paths)):
        schema = prompts.schema(fields, paths=paths, tests=tests, tight=tight and not planned)
        question = (rules, sections(("What was wrong", problem)) or fork.reminder())
        asking = replace(fork, transcript=[*fork.transcript, *exchange])
        reply = asking.ask(Request(400 if guided else 1200, schema=schema), *question)
        exchange += [fork.question(*question), entry("reply", reply.text)]
        draft = parsed(reply, _Draft)
        if may_decline and draft and draft.outcome != "plan" and draft.objective.strip():
            return Planned(WayOut(outcome=draft.outcome, message=draft.objective.strip()), exchange)
        try:
            plan = _repaired(workspace, draft, leads, named, guided=guided and not fork.notes)
        except ToolError as error:
            problem = str(error)
            continue
        near = near_matches(workspace.root, plan.files_to_change)
        doubts = [f"{new} does not exist, and would be made beside {old}." for new, old in near.items()]
        planned = plan.model_copy(update={"risks": [*plan.risks, *doubts]})
        if problem or guided or near.keys() <= set(named):
            break
        problem = f"{' '.join(doubts)} If you meant the file that exists, name it."
    if planned:
        return Planned(planned, exchange)
    raise ModelError(f"The model made no usable plan. {problem} Name the file in the task, and try again.")


def named_files(workspace: Workspace, text: str, known: Sequence[str]) -> list[str]:
    """The files that a text names: existing ones, and new ones whose ending is that of a real file type."""
    found = []
    for word in intent.paths_in(text):
        try:
            path = _resolved(workspace, word, known)
        except ToolError:
            continue
        if existing(workspace, [path]) or language_of(path) or _TEXT_FILE.search(path):
            found.append(path)
    return list(dict.fromkeys(found))


def existing(workspace: Workspace, paths: Iterable[str]) -> list[str]:
    root = workspace.root
    return [path for path in paths if ".." not in path and len(path) < 250 and (root / path).is_file()]


def _settled_files(
    workspace: Workspace, leads: Leads, named: Sequence[str], paths: Sequence[str], fields: Sequence[str]
) -> list[str]:
    """The plan's files, where a weak model's pick could add nothing and so it is not asked."""
    if {"commands", "tests_to_update"} & set(fields):
        return []
    if certain := _certain(workspace, leads, named):
        return certain
    if "new_files" in fields:
        return []
    if leads.suspect_files:
        return list(leads.suspect_files)
    is_enough = leads.is_certain or leads.witness or list(paths) == [leads.culprit]
    return [leads.culprit] if leads.culprit and is_enough else []


def _certain(workspace: Workspace, leads: Leads, named: Sequence[str]) -> list[str]:
    """The named files, but for tests that are named only to say what fails."""
    return [
        path for path in named if not (leads.culprit and is_test_path(path) and existing(workspace, [path]))
    ]


def _first_sentence(task: str) -> str:
    if intent.has_traceback(task):
        return "Fix the fault in the traceback."
    return textwrap.shorten(task.strip().partition("\n")[0], 160, placeholder=" ...")


def wants_tests(words: str) -> bool:
    is_named = re.search(r"(?<![a-z])(py|unit|doc|vi)?test", intent.normalized(words))
    return bool(is_named) and not intent.is_about_failing_tests(words)


def _fields(
    words: str, paths: Sequence[str], tests: Sequence[str], *, guided: bool, creates: bool
) -> list[str]:
    """A weak model fills whatever it is offered, so it is offered only what the task can need."""
    if not guided:
        left_out = {"outcome"} if tests else {"outcome", "tests_to_update"}
        return [field for field in prompts.MEANINGS if field not in left_out]
    if intent.is_command_only(words):
        return ["objective", "commands"]
    needed = {
        "files_to_change": paths,
        "new_files": creates or not paths or intent.asks_for_new_file(words),
        "tests_to_update": tests
        and (intent.states_new_behaviour(words) or intent.asks_to_change_tests(words)),
    }
    return ["objective", *(field for field, need in needed.items() if need), "steps"]


def _repaired(
    workspace: Workspace, draft: _Draft | None, leads: Leads, named: Sequence[str], *, guided: bool
) -> ExecutionPlan:
    if draft is None:
        raise ToolError("Its reply was not the JSON that was asked for.")
    changed = _changed_files(workspace, draft, leads, named, guided=guided and not draft.commands)
    listed = [
        _resolved(workspace, path, leads.paths) for path in draft.tests_to_update if leads.tests_may_change
    ]
    tests = existing(workspace, listed)
    files = list(dict.fromkeys([*changed, *tests]))
    commands = [
        command
        for command in draft.commands
        if command.strip() and not (files and _TEST_RUN.match(command.strip()))
    ]
    calls_a_tool = any(tool in step for tool in leads.tools for step in draft.steps)
    if not (files or commands or calls_a_tool):
        raise ToolError("It names no file to change and no command.")
    return ExecutionPlan(
        objective=draft.objective.strip(),
        files_to_inspect=existing(workspace, dict.fromkeys(draft.files_to_inspect)),
        files_to_change=files,
        steps=list(dict.fromkeys(re.sub(r"^\d+[.)] ", "", step) for step in draft.steps)),
        risks=draft.risks,
        commands=list(dict.fromkeys(commands)),
        tests_to_update=list(dict.fromkeys(tests)),
    )


def _changed_files(
    workspace: Workspace, draft: _Draft, leads: Leads, named: Sequence[str], *, guided: bool
) -> list[str]:
    """When `guided`, the user's own words and the traceback count for more than a weak model's pick."""
    if guided and (certain := _certain(workspace, leads, named)):
        return certain
    picks = [_resolved(workspace, path, leads.paths) for path in draft.files_to_change]
    new = [_resolved(workspace, path, ()) for path in draft.new_files]
    if guided and leads.culprit:
        return [leads.culprit, *([] if leads.is_certain and not new else picks), *new]
    return picks + new


def _resolved(workspace: Workspace, word: str, known: Sequence[str]) -> str:
    """A path in the workspace. A line or symbol after it is dropped, and a bare name is looked up."""
    path = workspace.relative(re.sub(r"(::[\w.:]+|:\d+(-\d+)?)$", "", word.strip().strip("`")))
    if (workspace.root / path).is_dir():
        raise ToolError(f"{word} is a folder; name the files.")
    if workspace.exists(path):
        return path
    if len(alike := [each for each in known if each.endswith(f"/{path}")]) == 1:
        return alike[0]
    if re.search(r"\s\(|\(\)", path) or not re.fullmatch(
        r".*(\.\w+|/[\w-]+|[A-Z]\w*file|LICENSE|README)", path
    ):
        raise ToolError(f"{word} is not a file's path.")
    return path
