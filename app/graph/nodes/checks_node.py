"""Consent to the project's checks, and how they stand before anything is changed."""

from collections.abc import Sequence

from ...core import trust
from ...core.scope import current_scope, notify
from ...schemas.approval import Answer
from ...schemas.checks import Check
from ...services import intent
from ...services.checks import detect_checks
from ...services.evidence import first_run, report
from ...services.shell import sandbox_problem
from ...services.workspace import current_workspace
from ..runtime import ask
from ..state import AgentState, Update
from ..views import baseline_of, checked_of, checks_of, plan_of

_TOPIC = "check"


def new_checks(state: AgentState, paths: Sequence[str]) -> list[Check]:
    known = {check.label() for check in checks_of(state)} | set(state["declined"])
    return [check for check in detect_checks(current_scope().root, paths) if check.label() not in known]


def describe_checks(checks: Sequence[Check]) -> str:
    problem = sandbox_problem()
    where = f"with no sandbox ({problem})" if problem else "in a sandbox"
    return "\n".join(
        f"  {check.label()}: {where if check.sandbox else 'with no sandbox'}" for check in checks
    )


def granted(state: AgentState, checks: Sequence[Check], answer: Answer) -> Update:
    """A person's yes holds for the workspace; `--yes` only for this run."""
    for check in _untrusted(checks) if answer.by_person else ():
        trust.decide(current_scope().root, _TOPIC, check.label(), trusted=True)
    return {"checks": [*state["checks"], *(check.model_dump() for check in checks)]}


def _untrusted(checks: Sequence[Check]) -> list[Check]:
    root = current_scope().root
    return [check for check in checks if not (check.trusted or trust.decision(root, _TOPIC, check.label()))]


def _consent(state: AgentState, paths: Sequence[str]) -> Update:
    checks = new_checks(state, paths)
    unknown = _untrusted(checks)
    answer = Answer(approved=True, by_person=False)
    if unknown:
        summary = (
            f"These checks run the project's code:\n{describe_checks(unknown)}\nAllow them in this folder?"
        )
        answer = ask("trust", summary, grantable=True)
    if answer.approved:
        return granted(state, checks, answer)
    refused = [*state["declined"], *(check.label() for check in unknown)]
    return granted(state, [check for check in checks if check not in unknown], answer) | {"declined": refused}


def _places(state: AgentState) -> list[str]:
    """The files whose checks matter. None, for a task that only says that the tests fail."""
    if state["current_plan"]:
        return plan_of(state).files_to_change
    is_vague = intent.is_about_failing_tests(state["task"]) and not intent.paths_in(state["task"])
    return [] if is_vague else state["paths"][:1]


def consent_node(state: AgentState) -> Update:
    return _consent(state, _places(state))


def late_consent_node(state: AgentState) -> Update:
    """The change may have created tests, or reached a folder with checks of its own."""
    workspace = current_workspace()
    changed = [change.path for change in workspace.changes()] if plan_of(state).files_to_change else []
    return (_consent(state, changed) if changed else {}) | {"position": workspace.position()}


def baseline_node(state: AgentState) -> Update:
    baseline, receipt = dict(state["baseline"]), list(state["receipt"])
    for check in checks_of(state):
        if check.label() not in baseline:
            with current_workspace().lock():
                result = first_run(check, _places(state))
                if (
                    result.partial
                    and result.ok
                    and state["task_type"] == "debugging"
                    and not state["approved"]
                ):
                    result = first_run(check, ()) if intent.is_about_failing_tests(state["task"]) else result
            receipt.append(f"{report(result, 'before')}, before any change")
            baseline[check.label()] = result.model_dump()
    return {"baseline": baseline, "receipt": receipt}


def sandbox_node(state: AgentState) -> Update:
    """Offers to lift the sandbox for a check that seems to fail only because of it."""
    results = [*baseline_of(state).values(), *(each.result for each in checked_of(state))]
    asked = state["declined"]
    blocked = {result.check.label() for result in results if result.blocked and result.check.sandbox}
    labels = sorted(label for label in blocked if f"sandbox: {label}" not in asked)
    if not labels:
        return {}
    summary = (
        f"{', '.join(labels)} seems to need the network or a service, which the sandbox hides. "
        "Run it with no sandbox for this task?"
    )
    if not ask("command", summary, grantable=False).approved:
        notify(f"{', '.join(labels)} stays in the sandbox. MINI_CURSOR_SANDBOX=off lifts it.")
        return {"declined": [*asked, *(f"sandbox: {label}" for label in labels)]}
    return {
        "checks": [
            check.model_dump() | {"sandbox": check.sandbox and check.label() not in labels}
            for check in checks_of(state)
        ],
        "baseline": {label: result for label, result in state["baseline"].items() if label not in labels},
        "recheck": True,
    }
