"""Runs the checks, and offers to run them again with no sandbox or with the whole suite."""

from ...core.scope import current_scope, notify
from ...project.workspace import fingerprint
from ...schemas.checks import Check, CheckResult
from ...services import intent
from ...services.evidence import Checked, check_after, first_run, report, try_with_old_tests, weigh
from ..runtime import ask, show_stage
from ..state import Update
from ..views import baseline_of, checks_of, results_of, root_of, workspace_of
from .consent_node import ChecksState, places_to_check
from .facts import facts_of


def baseline_node(state: ChecksState) -> Update:
    show_stage("testing")
    baseline, receipt = dict(state["checks"]["baseline"]), list(state["checks"]["receipt"])
    for check in checks_of(state):
        if check.label() not in baseline:
            with workspace_of(state).lock():
                result = _first_result(state, check)
            is_review = state["task_type"] == "analysis"
            receipt.append(
                report(result, "review") if is_review else f"{report(result, 'before')}, before any change"
            )
            baseline[check.label()] = result.model_dump()
    return {"checks": {"baseline": baseline, "receipt": receipt}}


def _first_result(state: ChecksState, check: Check) -> CheckResult:
    root, settings = root_of(state), current_scope().settings
    result = first_run(root, settings, check, places_to_check(state))
    seeks_failure = state["task_type"] == "debugging" and not state["approved"]
    if (
        result.partial
        and result.ok
        and seeks_failure
        and intent.is_about_failing_tests(state["task"]["text"])
    ):
        return first_run(root, settings, check, ())
    return result


def verify_node(state: ChecksState) -> Update:
    show_stage("testing")
    workspace = workspace_of(state)
    with workspace.lock():
        # A crash may have come while the old code was in place for a comparison.
        workspace.rewind(state["position"])
        checks = checks_of(state) if workspace.changes() else []
        # The user may save a file while the tests run, or the tests may generate one.
        for _ in range(2):
            tested = fingerprint(workspace)
            results = [_checked(state, check) for check in checks]
            if not results or fingerprint(workspace) == tested:
                break
    lines = [report(each.result, "after", each.comparison.repeat_seconds) for each in results]
    receipt = lines or state["checks"]["receipt"]
    return {
        "checks": {"results": [each.model_dump() for each in results], "receipt": receipt, "tested": tested}
    }


def _checked(state: ChecksState, check: Check) -> Checked:
    workspace, settings, permit = workspace_of(state), current_scope().settings, state["permit"]
    before, whole = baseline_of(state).get(check.label()), bool(state["checks"]["whole_suite"])
    checked = check_after(workspace, settings, check, before, whole=whole)
    # The old tests cannot know a new name.
    if check.kind == "test" and (state["found"]["targets"] or not permit["renames"]):
        try_with_old_tests(workspace, settings, checked, may_change=permit["tests_to_update"])
    return checked


def widen_node(state: ChecksState) -> ChecksState:
    results = [*baseline_of(state).values(), *(each.result for each in results_of(state))]
    blocked = {result.check.label() for result in results if result.blocked and result.check.sandbox}
    if labels := sorted(blocked - set(state["checks"]["kept_in_sandbox"])):
        return _offer_no_sandbox(state, labels)
    return _offer_whole_suite(state)


def _offer_no_sandbox(state: ChecksState, labels: list[str]) -> ChecksState:
    checks, names = state["checks"], ", ".join(labels)
    summary = (
        f"{names} seems to need the network or a service, which the sandbox hides. "
        "Run it with no sandbox for this task?"
    )
    if not ask("command", summary, grantable=False).approved:
        notify(f"{names} stays in the sandbox. MINI_CURSOR_SANDBOX=off lifts it.")
        return {"is_widened": False, "checks": {"kept_in_sandbox": [*checks["kept_in_sandbox"], *labels]}}
    allowed = [
        check.model_dump() | {"sandbox": check.sandbox and check.label() not in labels}
        for check in checks_of(state)
    ]
    baseline = {label: result for label, result in checks["baseline"].items() if label not in labels}
    return {"is_widened": True, "checks": {"allowed": allowed, "baseline": baseline}}


def _offer_whole_suite(state: ChecksState) -> ChecksState:
    """Once, after the last step, if the related tests have found no fault."""
    partial = [each.result.check.label() for each in results_of(state) if each.result.partial]
    is_due = partial and state["checks"]["whole_suite"] is None and not state["work"]["steps"]
    if not is_due or weigh(facts_of(state)).status == "failed":
        return {"is_widened": False}
    summary = f"Only the related tests have run, because all of {', '.join(partial)} is slow. Run it all now?"
    is_wanted = ask("command", summary, grantable=True).approved
    return {"is_widened": is_wanted, "checks": {"whole_suite": is_wanted}}
