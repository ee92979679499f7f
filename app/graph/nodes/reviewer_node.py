"""The evidence about a change, the verdict that follows from it, and the model's opinion beside that."""

from ...core.llm import current_model
from ...core.scope import emit
from ...schemas.events import Review
from ...schemas.review import ReviewResult
from ...services import intent
from ...services.evidence import Facts, Verdict, check_after, related_failures, report, weigh
from ...services.reviewer import review_change
from ...services.workspace import current_workspace, diff_for_model
from ..runtime import ask
from ..state import AgentState, Update
from ..views import baseline_of, brief_of, checked_of, checks_of, plan_of

_WHOLE_SUITE = "the whole suite"


def evidence_node(state: AgentState) -> Update:
    workspace, baseline = current_workspace(), baseline_of(state)
    with workspace.lock():
        # A crash may have come while the old code was in place for a comparison.
        workspace.rewind(state["position"])
        changed = [change.path for change in workspace.changes()]
        prove = _must_reproduce(state)
        checked = [
            check_after(check, baseline.get(check.label()), changed, whole=state["whole_suite"], prove=prove)
            for check in checks_of(state)
            if changed
        ]
    receipt = [report(each.result, "after") for each in checked] or state["receipt"]
    return {"checked": [each.model_dump() for each in checked], "receipt": receipt, "recheck": False}


def whole_suite_node(state: AgentState) -> Update:
    """Offers the rest of a slow suite, once, when the related tests are content."""
    partial = [each.result.check.label() for each in checked_of(state) if each.result.partial]
    if not partial or _WHOLE_SUITE in state["declined"] or weigh(_facts(state)).status == "failed":
        return {}
    summary = f"Only the related tests have run, because all of {', '.join(partial)} is slow. Run it all now?"
    if ask("command", summary, grantable=True).approved:
        return {"whole_suite": True, "recheck": True}
    return {"declined": [*state["declined"], _WHOLE_SUITE]}


def reviewer_node(state: AgentState) -> Update:
    facts = _facts(state)
    verdict = weigh(facts)
    verdict.not_checked += [f"{label}, which was not allowed to run" for label in _refused_checks(state)]
    if verdict.status != "failed" and not verdict.turned_green and (unfinished := _unfinished(state)):
        verdict = Verdict(status="failed", summary=unfinished, feedback=unfinished)
    if verdict.status != "failed" and facts.expects_changes:
        diff = diff_for_model(facts.changes)
        evidence = "\n".join([verdict.summary, *state["receipt"]])
        verdict = _with_opinion(state, verdict, review_change(brief_of(state), diff, evidence))
    failed = verdict.status == "failed"
    emit(Review(requires_changes=failed, feedback=verdict.summary if failed else verdict.feedback))
    update = {
        "verdict": verdict.model_dump(),
        "requires_changes": failed,
        "review_feedback": verdict.feedback,
    }
    if failed:
        # A command that failed is not run again in the hope of another result.
        exhausted = state["exhausted"] or not facts.expects_changes
        return (
            update
            | {"goal": verdict.failing, "exhausted": exhausted}
            | closest(state, verdict, state["receipt"])
        )
    return update | {"status": verdict.status, "summary": verdict.summary}


def closest(state: AgentState, verdict: Verdict, receipt: list[str]) -> Update:
    """Remember the files as they are now, if no failed attempt has come closer."""
    workspace = current_workspace()
    distance = len(verdict.failing) or 1
    if not workspace.changes() or (state["best"] and state["best"]["distance"] <= distance):
        return {}
    best = {"distance": distance, "position": workspace.position(), "verdict": verdict.model_dump()}
    return {"best": best | {"receipt": receipt}}


def _with_opinion(state: AgentState, verdict: Verdict, opinion: ReviewResult | None) -> Verdict:
    if opinion is None:
        verdict.not_checked.append("the model's review, which could not be read")
    elif not opinion.requires_changes:
        verdict.feedback = opinion.feedback
    elif verdict.turned_green or _was_approved_as_it_is(state) or current_model().small:
        # The tests, or the user, outrank this opinion, and a weak model's is no ground for more edits.
        verdict.feedback = opinion.feedback
        verdict.not_checked.append(f"the reviewing model's doubt: {opinion.feedback}")
    else:
        return Verdict(
            status="failed", summary=f"The reviewer objects: {opinion.feedback}", feedback=opinion.feedback
        )
    return verdict


def _was_approved_as_it_is(state: AgentState) -> bool:
    return bool(state["proposal"]) and state["seen_by_person"] and not state["retry_count"]


def _unfinished(state: AgentState) -> str:
    if state["cut_short"]:
        return "The budget of model calls or time ran out before the work was finished."
    changed = {change.path for change in current_workspace().changes()}
    missing = [path for path in dict.fromkeys(state["undone"]) if path not in changed]
    return f"The planned change to {', '.join(missing)} was not made." if missing else ""


def _refused_checks(state: AgentState) -> list[str]:
    return [
        label for label in state["declined"] if label != _WHOLE_SUITE and not label.startswith("sandbox: ")
    ]


def _must_reproduce(state: AgentState) -> bool:
    is_fault = state["task_type"] == "debugging" or intent.has_traceback(state["request"])
    return is_fault and not state["failure"]


def _facts(state: AgentState) -> Facts:
    plan, baseline = plan_of(state), baseline_of(state)
    static = intent.is_about_static_checks(state["task"])
    is_traced = intent.has_traceback(state["request"])
    changes = current_workspace().changes()
    is_own_command = not plan.files_to_change and (
        state["seen_by_person"] or intent.quoted_command(state["request"])
    )
    return Facts(
        changes=changes,
        checked=checked_of(state),
        targets=state["targets"],
        related=[]
        if is_traced or state["targets"]
        else related_failures(state["task"], list(baseline.values())),
        static_targets={
            label: len(each.problems) for label, each in baseline.items() if static and each.problems
        },
        must_reproduce=_must_reproduce(state),
        expects_changes=bool(plan.files_to_change),
        commands={command: state["commands"].get(command, "It was not run.") for command in plan.commands},
        writable=[change.path for change in changes] if is_own_command else state["writable"],
        tests_to_update=state["tests_to_update"],
        renames=state["renames"],
    )
