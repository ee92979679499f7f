"""Runs the checks after the work, and offers to run them again with more access or with the whole suite."""

from functools import partial

from ...core.scope import notify
from ...project.workspace import fingerprint
from ...schemas.checks import Check, CheckResult
from ...services.baseline import run_round
from ...services.evidence import Checked, check_after, renames_in, try_with_old_tests
from ..env import Env
from ..state import Update, baseline_of, checks_of, merged, results_of
from .baseline_node import finished_baseline
from .consent_node import ChecksState, seeing
from .host_question import ask_for_hosts, unasked


def verify_node(state: ChecksState, env: Env) -> Update:
    env.show_stage("testing")
    workspace, earlier = env.workspace, state["checks"]
    with workspace.lock():
        tested = fingerprint(workspace)
        is_unchanged = (tested, workspace.position()) == (earlier["tested"], earlier["tested_at"])
        if is_unchanged and not state.get("is_widened"):
            return {}
        state = merged(state, finished_baseline(state, env))
        changed = [change.path for change in workspace.changes()] if state["permit"]["writable"] else []
        checks = seeing(state, env, checks_of(state), changed) if changed else []
        before = baseline_of(state)
        run = partial(run_round, workspace, env.settings, checks, before, partial(_checked, state, env))
        results, lines = run()
        # The user may save a file while the tests run, or the tests may generate one.
        if results and (now := fingerprint(workspace)) != tested:
            tested, (results, lines) = now, run()
        position = workspace.position()
    return {
        "checks": {
            "baseline": {label: result.model_dump() for label, result in before.items()},
            "results": [each.model_dump(exclude={"before"}) for each in results],
            "receipt": lines or state["checks"]["receipt"],
            "tested": tested,
            "tested_at": position,
        }
    }


def _checked(state: ChecksState, env: Env, check: Check, before: CheckResult | None) -> Checked:
    workspace, permit, whole = env.workspace, state["permit"], bool(state["checks"]["whole_suite"])
    checked = check_after(workspace, env.settings, check, before, whole=whole)
    # The old tests cannot know a new name.
    is_rename = state["task_type"] != "debugging" and (permit["renames"] or renames_in(workspace.changes()))
    if check.kind == "test" and not is_rename:
        may_change = [*permit["tests_to_update"], *(workspace.brought_by_git() or ())]
        try_with_old_tests(workspace, env.settings, checked, may_change=may_change)
    return checked


def widen_node(state: ChecksState, env: Env) -> ChecksState:
    before, after = list(baseline_of(state).values()), [each.result for each in results_of(state)]
    # What only the old code needed is not worth a question.
    wanting = [each for each in after or before if each.needs]
    needs = unasked(state, [name for each in wanting for name in each.needs])
    if needs := [name for name in needs if name not in env.scope.check_hosts]:
        return _offer_hosts(state, env, ", ".join(each.check.label() for each in wanting), needs)
    results = [*before, *after]
    unexplained = [each for each in results if each.blocked and each.check.sandbox and not each.blocked_note]
    blocked = {result.check.label() for result in unexplained}
    if labels := sorted(blocked - set(state["checks"]["kept_in_sandbox"])):
        return _offer_no_sandbox(state, env, labels)
    return _offer_whole_suite(state, env)


def _offer_hosts(state: ChecksState, env: Env, labels: str, needs: list[str]) -> ChecksState:
    answer, permit = ask_for_hosts(state, env, f"Check: {labels}", needs, for_checks=True)
    return {"is_widened": answer.approved, "permit": permit}


def _offer_no_sandbox(state: ChecksState, env: Env, labels: list[str]) -> ChecksState:
    checks, names = state["checks"], ", ".join(labels)
    summary = (
        f"{names} seems to need the network or a service, which the sandbox hides. "
        "Run it with no sandbox for this task?"
    )
    if not env.ask("command", summary, effect=None).approved:
        notify(f"{names} stays in the sandbox. MINI_CURSOR_SANDBOX=off lifts it.")
        return {"is_widened": False, "checks": {"kept_in_sandbox": [*checks["kept_in_sandbox"], *labels]}}
    allowed = [
        check.model_dump() | {"sandbox": check.sandbox and check.label() not in labels}
        for check in checks_of(state)
    ]
    baseline = {label: result for label, result in checks["baseline"].items() if label not in labels}
    return {"is_widened": True, "checks": {"allowed": allowed, "baseline": baseline}}


def _offer_whole_suite(state: ChecksState, env: Env) -> ChecksState:
    """Once, if the related tests have found no fault."""
    results, targets = results_of(state), set(state["task"]["targets"])
    partial = [each.result.check.label() for each in results if each.result.partial]
    has_fault = any(each.comparison.broken or targets & set(each.result.failing) for each in results)
    if not partial or has_fault or state["checks"]["whole_suite"] is not None:
        return {"is_widened": False}
    summary = f"Only the related tests have run, because all of {', '.join(partial)} is slow. Run it all now?"
    is_wanted = env.ask("command", summary, effect="runs").approved
    return {"is_widened": is_wanted, "checks": {"whole_suite": is_wanted}}
