"""Applies a candidate, runs the tests, and keeps it only if it helps."""

from dataclasses import asdict
from typing import NamedTuple

from ...core.errors import ToolError
from ...core.scope import current_scope, notify
from ...project.checks import compare, may_need_longer, run_check
from ...project.workspace import describe
from ...schemas.checks import CheckResult
from ...schemas.transcript import Call
from ...services.evidence import Checked, Facts, report, weigh
from ...services.locate import locate
from ...tools.calls import announced, new_call, preview
from ..runtime import ask, show_stage
from ..state import Update, merged
from ..views import baseline_of, leads_of, root_of, with_note, workspace_of
from .draft_node import CandidateState, permitted_changes
from .reviewer_node import if_closest

_QUICK_SECONDS = 5
"""A suite this quick is run whole for each candidate; of a slower one, only the failing tests are."""


class Trial(NamedTuple):
    is_kept: bool
    update: Update


def trial_node(state: CandidateState) -> CandidateState:
    show_stage("testing")
    call, over = state["candidate"], CandidateState(candidate=None, is_patient=False)
    assert call is not None
    try:
        if state["permit"]["each_edit"]:
            diff = "".join(change.diff for change in preview(workspace_of(state), call))
            answer = ask("write", f"Try this edit to {call['args']['path']}?", grantable=False, diff=diff)
            if not answer.approved:
                return merged(over, with_note(state, answer.note))
        return merged(over, _try(state, call))
    except ToolError:
        return over


def _try(state: CandidateState, call: Call) -> Update:
    """Whatever ends the trial early takes the candidate back."""
    workspace = workspace_of(state)
    with workspace.lock():
        workspace.rewind(state["position"])
        try:
            with announced(call) as finished:
                changes = permitted_changes(state, call)
                workspace.apply(changes, step=call["id"])
                finished(describe(changes))
            trial = _judge(state, call)
        except BaseException:
            workspace.rewind(state["position"])
            raise
        if not trial.is_kept and (edited := workspace.rewind(state["position"])):
            notify(f"You edited {', '.join(edited)} during a trial. It stays, with the candidate in it.")
    return trial.update


def _judge(state: CandidateState, call: Call) -> Trial:
    baseline, permit = baseline_of(state).values(), state["permit"]
    tests = [before for before in baseline if before.check.kind == "test"]
    results = [_run_tests(state, before) for before in tests]
    receipt = [report(each.result, "candidate") for each in results]
    changes, targets = workspace_of(state).changes(), state["found"]["targets"]
    verdict = weigh(Facts(changes, results, targets, renames=permit["renames"]))
    if verdict.status != "failed" and any(each.comparison.fixed for each in results):
        return Trial(True, {"work": {"goal": [], "files": []}})
    closest = if_closest(state, verdict, receipt)
    is_slow = any(map(may_need_longer, tests, (each.result for each in results)))
    if is_slow and not state.get("is_patient") and not state["work"]["slow"]:
        # Under an id of its own, since the journal has this one as done.
        closest = merged(closest, {"work": {"slow": [new_call(call["name"], call["args"])]}})
    helps = verdict.failing and len(verdict.failing) < len(state["work"]["goal"])
    if not helps or any(each.comparison.broken for each in results):
        return Trial(False, closest)
    leads = locate(root_of(state), state["task"]["request"], verdict.feedback, leads_of(state))
    progress: Update = {
        "review_feedback": verdict.feedback,
        "work": {"goal": verdict.failing, "attempts": 0},
        "found": {"leads": [asdict(lead) for lead in leads]},
    }
    return Trial(True, merged(closest, progress))


def _run_tests(state: CandidateState, before: CheckResult) -> Checked:
    judges = dict.fromkeys([*state["found"]["targets"], *state["work"]["goal"]])
    failing = [test for test in judges if test in before.tests]
    is_slow = before.seconds - before.hung_seconds > _QUICK_SECONDS
    only = failing if is_slow and failing else before.only
    after = run_check(
        before.check,
        root_of(state),
        current_scope().settings,
        only=only,
        baseline=before,
        is_patient=state.get("is_patient", False),
    )
    return Checked(result=after, comparison=compare(before, after))
