"""Which of the project's checks may run."""

from collections.abc import Sequence

from ...core.scope import notify
from ...project.checks import detect_checks, frames, pinned
from ...project.shell import lacks_sandbox
from ...schemas.checks import Check
from ...services.baseline import able_to_see
from ...services.consent import checks_question, is_trusted, needs_person, trust_checks
from ...services.mentions import paths_in
from ...services.permissions import NEEDS_SANDBOX
from ...services.planner import existing
from ..env import Env
from ..state import AgentState, Update, checks_of, merged, plan_of


class ChecksState(AgentState, total=False):
    is_widened: bool
    """The user has allowed more, so the checks run again."""


def consent_before_node(state: AgentState, env: Env) -> Update:
    """An approved plan has named its checks already, but with no sandbox `--yes` has not allowed them."""
    if state["approved"] and not (lacks_sandbox(env.settings) and plan_of(state).files_to_change):
        return {}
    return _consent(state, env, places_to_check(state, env))


def consent_after_node(state: AgentState, env: Env) -> ChecksState:
    """The change may have created tests, or reached a folder with checks of its own."""
    changed = [change.path for change in env.workspace.changes()]
    consent = _consent(state, env, changed) if changed and state["permit"]["writable"] else {}
    return merged(ChecksState(), consent)


def places_to_check(state: AgentState, env: Env) -> list[str]:
    """The files whose checks matter: the plan's, those under review, or those that the request names."""
    if state["current_plan"]:
        return plan_of(state).files_to_change
    if state["task_type"] == "analysis":
        return state["task"]["shown"]
    request = state["task"]["request"]
    return existing(env.workspace, [*paths_in(request), *(frame.path for frame in frames(request, env.root))])


def new_checks(state: AgentState, env: Env, paths: Sequence[str]) -> list[Check]:
    known = {check.label() for check in checks_of(state)} | set(state["checks"]["declined"])
    found = [check for check in detect_checks(env.root, env.settings, paths) if check.label() not in known]
    return seeing(state, env, found, paths)


def seeing(state: AgentState, env: Env, checks: list[Check], paths: Sequence[str]) -> list[Check]:
    """The checks that can see a change to `paths`. Debugging needs all of them."""
    return checks if state["task_type"] == "debugging" else able_to_see(env.root, checks, paths)


def trusted_checks(state: AgentState, env: Env) -> list[Check]:
    """The checks that may run with no question."""
    return [
        *checks_of(state),
        *(check for check in new_checks(state, env, ()) if is_trusted(env.root, check)),
    ]


def allow(state: AgentState, env: Env, checks: Sequence[Check], *, by_person: bool) -> Update:
    """A person's yes holds for the workspace; `--yes` only for this run."""
    if by_person:
        trust_checks(env.root, checks)
    allowed = [pinned(env.root, check).model_dump() for check in checks]
    return {"checks": {"allowed": [*state["checks"]["allowed"], *allowed]}}


def _consent(state: AgentState, env: Env, paths: Sequence[str]) -> Update:
    checks = new_checks(state, env, paths)
    unknown = [check for check in checks if not is_trusted(env.root, check)]
    if not unknown:
        return allow(state, env, checks, by_person=False)
    unconfined = [check for check in unknown if needs_person(env.root, env.settings, check)]
    question = checks_question(env.settings, unknown)
    answer = env.ask("trust", question, effect=None if unconfined else "runs")
    if answer.approved:
        return allow(state, env, checks, by_person=answer.by_person)
    if unconfined and not answer.by_person:
        unknown = unconfined if env.stance("runs") == "allow" else unknown
        notify(NEEDS_SANDBOX.format(", ".join(check.label() for check in unconfined)), once=True)
    declined = [*state["checks"]["declined"], *(check.label() for check in unknown)]
    known = [check for check in checks if check not in unknown]
    return merged(allow(state, env, known, by_person=False), {"checks": {"declined": declined}})
