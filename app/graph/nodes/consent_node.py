"""Which of the project's checks may run."""

from collections.abc import Sequence

from ...core import trust
from ...core.scope import current_scope
from ...project.checks import detect_checks, pinned
from ...project.shell import sandbox_problem
from ...schemas.checks import Check
from ...services import intent
from ..runtime import ask
from ..state import AgentState, Update, merged
from ..views import checks_of, plan_of, root_of, workspace_of

_TOPIC = "check"


class ChecksState(AgentState, total=False):
    position: int
    """The journal's position with the change in place."""
    is_widened: bool
    """The user has allowed more, so the checks run again."""


def consent_before_node(state: AgentState) -> Update:
    """An approved plan has named its checks already."""
    return {} if state["approved"] else _consent(state, places_to_check(state))


def consent_after_node(state: AgentState) -> ChecksState:
    """The change may have created tests, or reached a folder with checks of its own."""
    workspace = workspace_of(state)
    changed = [change.path for change in workspace.changes()]
    consent = _consent(state, changed) if changed and plan_of(state).files_to_change else {}
    return merged(ChecksState(position=workspace.position()), consent)


def places_to_check(state: AgentState) -> list[str]:
    """The files whose checks matter. None, for a task that only says that the tests fail."""
    if state["current_plan"]:
        return plan_of(state).files_to_change
    if state["task_type"] == "analysis":
        return state["found"]["paths"]
    task = state["task"]["text"]
    is_vague = intent.is_about_failing_tests(task) and not intent.paths_in(task)
    return [] if is_vague else state["found"]["paths"][:1]


def new_checks(state: AgentState, paths: Sequence[str]) -> list[Check]:
    known = {check.label() for check in checks_of(state)} | set(state["checks"]["declined"])
    found = detect_checks(root_of(state), current_scope().settings, paths)
    return [check for check in found if check.label() not in known]


def trusted_checks(state: AgentState) -> list[Check]:
    """The checks that may run with no question."""
    return [*checks_of(state), *(check for check in new_checks(state, ()) if _is_trusted(state, check))]


def describe_checks(checks: Sequence[Check]) -> str:
    problem = sandbox_problem(current_scope().settings)
    where = f"with no sandbox ({problem})" if problem else "in a sandbox"
    return "\n".join(
        f"  {check.label()}: {where if check.sandbox else 'with no sandbox'}" for check in checks
    )


def allow(state: AgentState, checks: Sequence[Check], *, by_person: bool) -> Update:
    """A person's yes holds for the workspace; `--yes` only for this run."""
    for check in checks:
        if by_person and not _is_trusted(state, check):
            trust.decide(root_of(state), _TOPIC, check.label(), trusted=True)
    allowed = [pinned(root_of(state), check).model_dump() for check in checks]
    return {"checks": {"allowed": [*state["checks"]["allowed"], *allowed]}}


def _is_trusted(state: AgentState, check: Check) -> bool:
    return bool(check.trusted or trust.decision(root_of(state), _TOPIC, check.label()))


def _consent(state: AgentState, paths: Sequence[str]) -> Update:
    checks = new_checks(state, paths)
    unknown = [check for check in checks if not _is_trusted(state, check)]
    if not unknown:
        return allow(state, checks, by_person=False)
    summary = f"These checks run the project's code:\n{describe_checks(unknown)}\nAllow them in this folder?"
    answer = ask("trust", summary, grantable=True)
    if answer.approved:
        return allow(state, checks, by_person=answer.by_person)
    declined = [*state["checks"]["declined"], *(check.label() for check in unknown)]
    known = [check for check in checks if check not in unknown]
    return merged(allow(state, known, by_person=False), {"checks": {"declined": declined}})
