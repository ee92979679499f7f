"""Turns a task in words into a failing test, and traces it to the functions that may be at fault."""

from dataclasses import asdict, replace
from typing import NotRequired, TypedDict

from ...core.errors import ToolError
from ...core.scope import current_scope, emit, notify
from ...project.checks import Variant, hot_lines
from ...project.ignore import is_test_path
from ...prompts.witness import TRACED
from ...schemas.checks import CheckResult
from ...schemas.events import CheckRun
from ...schemas.transcript import Call
from ...services import rewrite, witness
from ...services.evidence import Checked
from ...services.locate import locate
from ...services.retrieval import Excerpt
from ..forks import draft_fork
from ..router import out_of_budget
from ..runtime import show_stage
from ..state import AgentState, Json
from ..views import baseline_of, leads_of, plan_of, root_of, user_words, witness_of, workspace_of


class Queued(TypedDict):
    """A candidate that waits for its trial."""

    call: Call
    variant: Variant | None
    passes: NotRequired[bool]
    """The screen saw it pass."""
    result: NotRequired[str]
    """For one that fails the witness with a result that the task speaks of: what changed, in words."""


class WitnessState(AgentState, total=False):
    only_tells: bool
    """The model is told what the witness shows, and makes the change itself."""
    drafts: int
    has_no_draft: bool
    """No more is written, and the run goes on without a witness."""
    draft: witness.Draft | None
    """The one that is to be run next."""
    position: int
    """The journal's position with the witness, and with no candidate."""
    suspects: list[rewrite.Region]
    by_words: list[rewrite.Region]
    """The suspects as they are with no trace. A wrong witness leads away from them."""
    rounds: int
    queue: list[Queued]
    """This round's candidates that the screen has not ruled out."""
    seen: list[str]
    """A digest of each candidate so far."""
    guards: list[str]
    """Tests that a candidate broke. The screen runs them too."""


def write_node(state: WitnessState) -> WitnessState:
    show_stage("editing")
    drafts = state.get("drafts", 0)
    update = WitnessState(drafts=drafts + 1, draft=None)
    if obstacle := obstacle_to(state, drafts):
        notify(f"Going on with no test of the task: {obstacle}.")
        suspects = _by_words(state)
        _name_suspects("Your words point at", suspects)
        return {
            "has_no_draft": True,
            "by_words": suspects,
            "found": {"leads": _leads_with(suspects, leads_of(state))},
            "work": {"strategy": "rewrite"},
        }
    fork = draft_fork(state, alone=True)
    try:
        update["draft"] = witness.draft(fork, scaffold_of(state), leads_of(state), tries=drafts)
    except ToolError as error:
        notify(f"Draft {drafts + 1} of a test is of no use. {error}")
    return update


def obstacle_to(state: AgentState, drafts: int) -> str:
    if state["permit"]["each_edit"]:
        return "trying one would run edits that you have not seen"
    if plan_of(state).witness not in state["permit"]["writable"]:
        return f"{plan_of(state).witness} is protected"
    if not tests_before(state):
        return "the project's tests cannot be run one by one"
    if drafts >= witness.DRAFTS or out_of_budget(state, reserve=witness.RESERVED_CALLS):
        return "no draft failed for the task's reason"
    return ""


def show_node(state: WitnessState) -> WitnessState:
    show_stage("testing")
    workspace, before, draft = workspace_of(state), tests_before(state), state["draft"]
    assert before is not None and draft is not None
    with workspace.lock():
        withdraw(state)
        try:
            scaffold = replace(scaffold_of(state), words=draft["words"])
            found = witness.try_draft(scaffold, draft, before, current_scope().settings)
        except BaseException as error:
            withdraw(state)
            if not isinstance(error, ToolError):
                raise
            notify(f"Draft {state['drafts']} of a test is of no use: {error}.")
            return {"draft": None}
    summary = f"{found.test} fails, and so shows the task"
    emit(
        CheckRun(
            command=found.check.label(), stage="before", ok=False, summary=summary, seconds=found.seconds
        )
    )
    return {"found": {"witness": found.model_dump()}, "position": workspace.position()}


def withdraw(state: AgentState) -> list[str]:
    """Takes the witness out. Returns the files in which it had to stay."""
    if edited := workspace_of(state).withdraw():
        notify_left_in(edited)
    return edited


def notify_left_in(paths: list[str]) -> None:
    notify(f"You edited {', '.join(paths)} beside the new test, so it stays there for you to remove.")


def drop(state: AgentState) -> WitnessState:
    found, baseline = witness_of(state), baseline_of(state)
    assert found is not None
    if withdraw(state):
        baseline[found.check.label()].tests[found.test] = "failed"
    return WitnessState(
        checks={"baseline": {label: each.model_dump() for label, each in baseline.items()}},
        found={"witness": None},
    )


def trace_node(state: WitnessState) -> WitnessState:
    found, workspace, task = witness_of(state), workspace_of(state), user_words(state)
    assert found is not None
    before = baseline_of(state)[found.check.label()]
    before.tests[found.test] = "failed"
    before.only += [found.path] if before.only and found.path not in before.only else []
    with workspace.lock():
        hot, _ = hot_lines(before, [found.test], root_of(state), current_scope().settings)
    leads = locate(root_of(state), task, found.failure, leads_of(state))
    failure = witness.read_failure(found.failure, found.path, root_of(state))
    suspects = witness.suspects(workspace, task, failure, hot, leads)
    _name_suspects("The test points at", suspects)
    return {
        "suspects": suspects,
        "by_words": _by_words(state),
        "found": {"hot_lines": [list(line) for line in hot], "leads": _leads_with(suspects, leads)},
    }


def _name_suspects(opening: str, suspects: list[rewrite.Region]) -> None:
    if suspects:
        notify(f"{opening} {', '.join(each['name'] for each in suspects)}.")


def trace_hint(state: AgentState, checked: Checked) -> str:
    """Where a witness points that a capable model has written itself, as its first step."""
    workspace, result, new = workspace_of(state), checked.result, checked.comparison.broken
    is_witness = new and all(is_test_path(change.path) for change in workspace.changes())
    if not is_witness or result.check.kind != "test" or not state["work"]["steps"]:
        return ""
    with workspace.lock():
        hot, _ = hot_lines(result, new, root_of(state), current_scope().settings)
    failure = witness.read_failure(result.failures.get(new[0], ""), new[0].partition("::")[0], root_of(state))
    suspects = witness.suspects(workspace, user_words(state), failure, hot, leads_of(state)) if hot else []
    return TRACED.format(places=witness.places_of(suspects)) if suspects else ""


def _by_words(state: AgentState) -> list[rewrite.Region]:
    return witness.suspects(workspace_of(state), user_words(state), None, [], leads_of(state))


def _leads_with(suspects: list[rewrite.Region], leads: list[Excerpt]) -> list[Json]:
    """The suspects first, for the edit that is made if no candidate wins."""
    first = (Excerpt(each["path"], each["name"], each["start_line"], each["end_line"]) for each in suspects)
    return [asdict(lead) for lead in (*first, *leads) if lead.start_line]


def tests_before(state: AgentState) -> CheckResult | None:
    """The check that runs the witness's file: the one in the nearest folder above it."""
    path = plan_of(state).witness
    usable = [
        result
        for result in baseline_of(state).values()
        if result.check.kind == "test" and result.itemised and not result.could_not_run
        if result.check.folder == "." or path.startswith(f"{result.check.folder}/")
        if any(witness.is_same_language(test.partition("::")[0], path) for test in result.tests)
    ]
    return max(usable, key=lambda result: len(result.check.folder), default=None)


def scaffold_of(state: AgentState) -> witness.Scaffold:
    plan, before = plan_of(state), tests_before(state)
    assert before is not None
    paths = dict.fromkeys([*plan.files_to_change, *state["found"]["paths"]])
    sources = [path for path in paths if not is_test_path(path)]
    return witness.scaffold_for(workspace_of(state), plan.witness, before.check, sources, user_words(state))
