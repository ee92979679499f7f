"""Has the checks run on the code as it is. Only a step that needs their results waits for them."""

from ...project.checks import detect_checks, pinned
from ...schemas.checks import Check
from ...services.baseline import baseline_for, documents_named, is_outdated, receipt_line
from ...services.consent import is_trusted, needs_person
from ...services.installs import install_of
from ...services.retrieval import gather
from ..env import Env
from ..state import AgentState, Json, Update, checks_of, plan_of
from .consent_node import places_to_check, seeing


def head_start_node(state: AgentState, env: Env) -> Update:
    """Before the plan and again before its question: starts the checks that need nobody's yes."""
    if state["approved"] or env.stance("plans") == "stop":
        return {}
    places = places_to_check(state, env) if state["current_plan"] else _likely_places(state, env)
    found = [check for check in detect_checks(env.root, env.settings, places) if _may_run(env, check)]
    checks = _needed(state, env, [pinned(env.root, check) for check in found], places)
    baseline_for(env.workspace).start(checks, places, may_run=not _is_edit_ready(state, env))
    return {}


def baseline_node(state: AgentState, env: Env) -> Update:
    # After a further plan the files have changed already. `verify` then runs the old code.
    if env.workspace.changes():
        return {}
    baseline, places = baseline_for(env.workspace), places_to_check(state, env)
    checks = _needed(state, env, checks_of(state), places)
    if state["approved"]:
        baseline.start(checks, places, may_run=not state["work"]["diff"])
        # After an install, the old code could only be run with the new packages.
        if not any(install_of(env.workspace, command) for command in plan_of(state).commands):
            # Only the drafts of a model without tools are judged by the tests' results, and only for a bug.
            is_bug = state["task"]["targets"] or plan_of(state).witness
            are_judged = is_bug and not state["run"]["uses_tools"]
            checks = [check for check in checks if check.kind == "test" and are_judged]
    if checks:
        env.show_stage("testing")
        stage = "review" if state["task_type"] == "analysis" else "before"
        is_failing = state["task"]["is_about_failing_tests"]
        baseline.complete(checks, _narrowed_to(state, env, places), stage, is_failing=is_failing)
    return finished_baseline(state, env)


def finished_baseline(state: AgentState, env: Env) -> Update:
    """Adds the results that have come in."""
    known = _known(state)
    results = baseline_for(env.workspace).take(
        [each for each in checks_of(state) if each.label() not in known]
    )
    when = "" if state["task_type"] == "analysis" else ", before any change"
    lines = [receipt_line(each) + when for each in results]
    new = {each.check.label(): each.model_dump() for each in results}
    return {"checks": {"baseline": known | new, "receipt": [*state["checks"]["receipt"], *lines]}}


def _known(state: AgentState) -> dict[str, Json]:
    results = state["checks"]["baseline"]
    return {label: each for label, each in results.items() if not is_outdated(each["needs"])}


def _may_run(env: Env, check: Check) -> bool:
    is_covered = env.stance("runs") == "allow" and not needs_person(env.root, env.settings, check)
    return is_covered or is_trusted(env.root, check)


def _needed(state: AgentState, env: Env, checks: list[Check], places: list[str]) -> list[Check]:
    if state["current_plan"] and not plan_of(state).files_to_change:
        return []
    known = {*_known(state), *state["checks"]["declined"]}
    checks = [check for check in checks if check.label() not in known]
    return seeing(state, env, checks, places)


def _is_edit_ready(state: AgentState, env: Env) -> bool:
    """The plan's edits are written already and nobody will be asked, so a check would be stopped at once."""
    return bool(state["work"]["diff"]) and env.stance("plans") == "allow"


def _likely_places(state: AgentState, env: Env) -> list[str]:
    shown = [place.rpartition(":")[0] for place in state["task"]["shown"]]
    named = [*places_to_check(state, env), *documents_named(env.root, state["task"]["request"])]
    return named or shown


def _narrowed_to(state: AgentState, env: Env, places: list[str]) -> list[str]:
    """The files whose tests run first, if the whole suite is slow."""
    task = state["task"]
    if places or task["is_about_failing_tests"] or state["current_plan"]:
        return places
    return gather(task["request"], env.root, tokens=0, by_meaning=False).paths[:1]
