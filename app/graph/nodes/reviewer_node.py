"""The verdict on a change, and the model's opinion beside it."""

from ...core.errors import ModelError
from ...core.llm import current_model
from ...core.scope import emit, notify
from ...project.workspace import diff_for_model, fingerprint
from ...schemas.events import Review
from ...schemas.review import ReviewResult
from ...services.evidence import Verdict, weigh
from ...services.reviewer import review_change
from ..forks import side_fork
from ..router import out_of_budget
from ..runtime import show_stage
from ..state import AgentState, Update, ended, merged
from ..views import workspace_of
from .begin_node import limit_reached
from .facts import facts_of, left_unchecked

_OPERATIONS = ("rename_symbol", "move_file", "delete_file")


def reviewer_node(state: AgentState) -> Update:
    show_stage("reviewing")
    facts, work = facts_of(state), state["work"]
    verdict = weigh(facts)
    verdict.not_checked += left_unchecked(state)
    if verdict.status == "failed" and out_of_budget(state):
        verdict.summary = f"{limit_reached(state)} {verdict.summary}"
    if verdict.status != "failed" and not verdict.turned_green and (unfinished := _unfinished(state)):
        verdict = Verdict(status="failed", summary=unfinished, feedback=unfinished)
    is_operation = any(call["name"] in _OPERATIONS for call in state["permit"]["proposal"])
    # A weak model's opinion of a fix that the tests have shown, or of an edit made by code, is only a wait.
    is_proved = (verdict.turned_green or is_operation) and not current_model().reviews
    if verdict.status != "failed" and facts.expects_changes and not is_proved:
        verdict = _with_opinion(state, verdict, _opinion(state, verdict, diff_for_model(facts.changes)))
    verdict = _as_on_disk(state, verdict)
    failed = verdict.status == "failed"
    emit(Review(requires_changes=failed, feedback=verdict.summary if failed else verdict.feedback))
    update: Update = {
        "outcome": {"verdict": verdict.model_dump()},
        "requires_changes": failed,
        "review_feedback": verdict.feedback,
    }
    if not failed or workspace_of(state).taken_back():
        return merged(update, ended(verdict.status, verdict.summary))
    # A failed command is not run again in hope, and rewriting one function cannot mend a rename or a move.
    is_final = not facts.expects_changes or (is_operation and work["strategy"] == "rewrite")
    update["work"] = {"goal": verdict.failing, "exhausted": work["exhausted"] or is_final}
    return merged(update, if_closest(state, verdict, state["checks"]["receipt"]))


def _as_on_disk(state: AgentState, verdict: Verdict) -> Verdict:
    """The review may take minutes, and the user works on meanwhile."""
    workspace = workspace_of(state)
    if verdict.status == "failed":
        return verdict
    if workspace.taken_back():
        return weigh(facts_of(state))
    if verdict.status == "passed" and fingerprint(workspace) != state["checks"]["tested"]:
        summary = (
            "Changed, but the code was edited after the tests began, so they are not about what is there now."
        )
        return Verdict(status="unchecked", summary=summary, not_checked=verdict.not_checked)
    return verdict


def if_closest(state: AgentState, verdict: Verdict, receipt: list[str]) -> Update:
    """Remembers the files as they are now, if no failed attempt has come closer."""
    workspace, earlier = workspace_of(state), state["outcome"]["closest"]
    distance = len(verdict.failing) or 1
    if not workspace.changes() or (earlier and earlier["distance"] <= distance):
        return {}
    attempt = {"distance": distance, "position": workspace.position(), "verdict": verdict.model_dump()}
    return {"outcome": {"closest": attempt | {"receipt": receipt}}}


def _opinion(state: AgentState, verdict: Verdict, diff: str) -> ReviewResult | None:
    evidence = "\n".join([verdict.summary, *state["checks"]["receipt"]])
    try:
        return review_change(side_fork(state), diff, evidence)
    except ModelError as error:
        if not verdict.turned_green:
            raise
        # No opinion could discard this fix, so the lack of one must not either.
        notify(str(error))
        return None


def _with_opinion(state: AgentState, verdict: Verdict, opinion: ReviewResult | None) -> Verdict:
    if opinion is None:
        verdict.not_checked.append("the model's review, which gave no readable reply")
    elif not opinion.requires_changes:
        verdict.feedback = opinion.feedback
    elif verdict.turned_green or _was_approved_as_it_is(state) or not current_model().reviews:
        # The tests, or the user, outrank this opinion, and a weak model's is no ground for more edits.
        verdict.feedback = opinion.feedback
        verdict.not_checked.append(f"the reviewing model's doubt: {opinion.feedback}")
    else:
        return Verdict(
            status="failed", summary=f"The reviewer objects: {opinion.feedback}", feedback=opinion.feedback
        )
    return verdict


def _was_approved_as_it_is(state: AgentState) -> bool:
    return bool(state["permit"]["proposal"]) and state["permit"]["by_person"] and not state["retry_count"]


def _unfinished(state: AgentState) -> str:
    if state["work"]["cut_short"]:
        return limit_reached(state)
    changed = {change.path for change in workspace_of(state).changes()}
    missing = [path for path in dict.fromkeys(state["work"]["undone"]) if path not in changed]
    return f"The planned change to {', '.join(missing)} was not made." if missing else ""
