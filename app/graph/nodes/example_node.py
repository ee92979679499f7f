"""The user's own example, as a check on a capable model's work. The model adds what the user left out.

It is run before the work and after it, and is out of the project in between.
So the model cannot bend it, and one that was lifted wrongly costs no change.
"""

from dataclasses import replace
from typing import cast

from ...core.errors import ToolError
from ...core.llm import current_model
from ...core.scope import current_scope, emit, notify
from ...project.ignore import is_test_path
from ...project.workspace import Workspace
from ...prompts import witness as prompts
from ...prompts.transcript import add_once
from ...schemas.events import CheckRun
from ...services import witness
from ..forks import whole_fork
from ..router import out_of_budget
from ..runtime import show_stage
from ..state import AgentState, Update, merged
from ..views import files_to_edit, leads_of, plan_of, root_of, witness_of, workspace_of
from .witness_node import WitnessState, drop, notify_left_in, obstacle_to, scaffold_of, tests_before


def lift_node(state: WitnessState) -> WitnessState:
    """A weak model's witness is left to `write`."""
    if not current_model().explores:
        return {}
    update = WitnessState(only_tells=True, drafts=1, draft=None)
    if obstacle := obstacle_to(state, drafts=0):
        notify(f"Going on with no test of the task: {obstacle}.")
        return update
    show_stage("editing")
    try:
        draft = witness.draft(whole_fork(state), scaffold_of(state), leads_of(state), tries=0)
        update["draft"] = draft | {"open_ended": []}  # No change could make that pass.
    except ToolError as error:
        notify(f"Going on with no test of the task. {error}")
    return update


def tell_node(state: WitnessState) -> WitnessState:
    """Takes the test out again, and tells the model how it failed and where it points."""
    found, draft, workspace = witness_of(state), state["draft"], workspace_of(state)
    assert found is not None and draft is not None
    update = drop(state)
    _mark_unread(workspace, found.path)
    told = _told(state, found, witness.places_of(state["suspects"]))
    update["transcript"] = add_once(state["transcript"], "event", told)
    update["found"]["example"] = dict(draft)
    return update


def mark_node(state: WitnessState) -> WitnessState:
    return {"position": workspace_of(state).position()}


def confirm_node(state: WitnessState) -> WitnessState:
    """The test stays if it passes now."""
    draft = cast("witness.Draft", state["found"]["example"])
    workspace, before = workspace_of(state), tests_before(state)
    assert before is not None
    # What the user has added since may overrule the example.
    if state["task"]["notes"] or not workspace.changes():
        return {}
    show_stage("testing")
    path, has_passed = plan_of(state).witness, False
    with workspace.lock():
        workspace.rewind(state["position"])  # A crash may have left the test in place.
        try:
            scaffold = replace(scaffold_of(state), words=draft["words"])
            now = witness.try_again(scaffold, draft, before, current_scope().settings)
            has_passed = not now.failure
        except ToolError as error:
            return {"found": {"lesson": f"{witness.name_of(draft)}, since {error}"}}
        finally:
            if not has_passed and workspace.rewind(state["position"]):
                notify_left_in([path])
            _mark_unread(workspace, path)
    summary = f"{now.test} {'passes now' if has_passed else 'still fails'}"
    emit(
        CheckRun(
            command=now.check.label(), stage="candidate", ok=has_passed, summary=summary, seconds=now.seconds
        )
    )
    if has_passed:
        return {"found": {"example": None, "witness": now.model_dump(), "lesson": ""}}
    lesson = f"{witness.name_of(draft)}, which still fails: {now.in_one_line(root_of(state))}"
    return merged(WitnessState(found={"lesson": lesson}), _second_try(state, now))


def _told(state: AgentState, failing: witness.Witness, places: str = "") -> str:
    return prompts.example_fails(failing.for_model(root_of(state)), places, is_stated=failing.is_stated)


def _mark_unread(workspace: Workspace, path: str) -> None:
    """The model may edit the file as it is now, but not overwrite it: only code has read it."""
    workspace.mark_seen(path, whole=False)
    workspace.mark_unread(path)


def _second_try(state: AgentState, failing: witness.Witness) -> Update:
    """Only one, because the example may have been lifted wrongly."""
    if state["retry_count"] or not state["run"]["limits"]["retries"] or out_of_budget(state):
        return {}
    return {
        "retry_count": 1,
        "review_feedback": _told(state, failing),
        "work": {"steps": [[path for path in files_to_edit(state) if not is_test_path(path)]]},
    }
