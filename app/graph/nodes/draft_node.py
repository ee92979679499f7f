"""The focused rewrite's next edit: a candidate for the failing tests to judge, or the next part of a file."""

import hashlib

from ...core.errors import NothingToChange, ToolError
from ...core.llm import current_model
from ...core.scope import notify
from ...project.ignore import is_test_path
from ...project.workspace import Change
from ...schemas.transcript import Call
from ...services import rewrite
from ...tools.calls import new_call, preview
from ..forks import draft_fork
from ..router import out_of_budget
from ..runtime import show_stage
from ..state import AgentState, merged, new_loop
from ..steering import steered
from ..views import files_to_edit, hot_of, leads_of, user_words, workspace_of
from .drafts import best_draft
from .permissions import unasked_weakenings


class CandidateState(AgentState, total=False):
    regions: list[rewrite.Region]
    """The parts of the step's files that are still to be written."""
    candidate: Call | None
    is_patient: bool
    """The candidate's tests get the time of a first run."""
    position: int
    """The journal's position that a candidate is taken back to."""


@steered
def draft_node(state: CandidateState) -> CandidateState:
    show_stage("editing")
    if out_of_budget(state):
        return {"work": {"files": [], "cut_short": True}}
    permit = state["permit"]
    is_judged = state["found"]["targets"] and state["work"]["goal"] and not permit["tests_to_update"]
    suspects = (
        rewrite.suspects(workspace_of(state), current_model(), permit["writable"], leads_of(state))
        if is_judged
        else []
    )
    return _next_candidate(state, suspects) if suspects else _next_region(state)


def permitted_changes(state: AgentState, call: Call) -> list[Change]:
    changes = preview(workspace_of(state), call)
    if reasons := unasked_weakenings(state, changes, state["permit"]["renames"]):
        raise ToolError(f"It would weaken a test: {', '.join(reasons.values())}.")
    return changes


def _next_region(state: CandidateState) -> CandidateState:
    regions = state["regions"] if "regions" in state else _regions(state)
    if not regions:
        return {"work": {"files": []}}
    region, *rest = regions
    update = CandidateState(regions=rest, work={} if rest else {"files": []})
    is_whole_task = "regions" not in state and not rest and len(files_to_edit(state)) == 1
    fork = draft_fork(state, alone=region["kind"] != "new" and not is_test_path(region["path"]))
    try:
        call = best_draft(
            workspace_of(state), fork, region, tries=state["retry_count"], is_whole_task=is_whole_task
        )
    except ToolError as error:
        # A capable model means it, whereas a weak one has copied what it was shown.
        if isinstance(error, NothingToChange) and not current_model().narrow_prompt:
            notify(f"{region['name'] or region['path']} needs no change.")
            return update
        notify(f"No usable edit for {region['name'] or region['path']}. {error}")
        return merged(update, {"work": {"undone": [*state["work"]["undone"], region["path"]]}})
    return merged(update, new_loop(None, calls=[call]))


def _regions(state: CandidateState) -> list[rewrite.Region]:
    changed = {change.path for change in workspace_of(state).changes()}
    regions = []
    for path in sorted(state["work"]["files"], key=is_test_path):
        try:
            regions += rewrite.regions_to_edit(
                workspace_of(state),
                current_model(),
                path,
                user_words(state),
                leads_of(state),
                again=path in changed,
            )
        except ToolError as error:
            notify(str(error))
    return regions


def _next_candidate(state: CandidateState, suspects: list[rewrite.Region]) -> CandidateState:
    moves, work = rewrite.moves(workspace_of(state), current_model(), suspects, hot_of(state)), state["work"]
    if work["attempts"] >= len(moves) and work["slow"]:
        slow, *rest = work["slow"]
        return {
            "candidate": slow,
            "is_patient": True,
            "position": workspace_of(state).position(),
            "work": {"slow": rest},
        }
    if work["attempts"] >= len(moves):
        return {"work": {"files": [], "exhausted": True}}
    move = moves[work["attempts"]]
    update = CandidateState(position=workspace_of(state).position(), work={"attempts": work["attempts"] + 1})
    try:
        call = _candidate(state, move)
        changes = permitted_changes(state, call) if call else []
    except ToolError as error:
        if not move.statement:  # Most guesses at a line come to nothing, which is not worth a notice.
            notify(f"A rewrite of {move.region['name'] or move.region['path']} is of no use. {error}")
        return update
    mark = hashlib.sha256(repr([(change.path, change.after) for change in changes]).encode()).hexdigest()
    if not changes or mark in work["tried"]:
        return update
    return merged(CandidateState(candidate=call, work={"tried": [*work["tried"], mark]}), update)


def _candidate(state: CandidateState, move: rewrite.Move) -> Call | None:
    fork = draft_fork(state, alone=True)
    if move.statement:
        edit = rewrite.guess_line(workspace_of(state), fork, move.region, move.statement, tries=move.tries)
    else:
        edit = rewrite.draft(workspace_of(state), fork, move.region, tries=move.tries, repairing=True)
    return new_call(*edit) if edit else None
