"""All that the verdict depends on, gathered from the state and from the files."""

from ...core.scope import current_scope
from ...core.tokens import listed
from ...project.checks import tests_elsewhere
from ...project.shell import judge
from ...project.workspace import protected
from ...services import intent
from ...services.evidence import Facts, related_failures
from ..state import AgentState
from ..views import baseline_of, checks_of, plan_of, results_of, root_of, witness_of, workspace_of
from .permissions import not_named_by_user


def facts_of(state: AgentState) -> Facts:
    plan, request = plan_of(state), state["task"]["request"]
    found, permit = state["found"], state["permit"]
    baseline = list(baseline_of(state).values())
    static = [each for each in baseline if each.check.kind in intent.static_checks_to_fix(request)]
    is_located = intent.has_traceback(request) or found["targets"]
    related = found["presumed"] or related_failures(state["task"]["text"], baseline)
    tried, replaced = state["work"]["commands"], replaced_commands(state)
    workspace = workspace_of(state)
    changes, untracked = workspace.changes(), workspace.untracked()
    unplanned = [change.path for change in changes if not _is_within(change.path, permit["writable"])]
    return Facts(
        changes=changes,
        checked=results_of(state),
        targets=found["targets"],
        related=[] if is_located else related,
        static_targets={each.check.label(): len(each.problems) for each in static if each.problems},
        must_reproduce=_must_reproduce(state),
        has_dropped_witness=bool(found["lesson"]),
        expects_changes=bool(plan.files_to_change),
        is_users_command=_is_users_command(state),
        wants_failing_test=intent.asks_for_failing_test(request),
        commands={each: tried.get(each, "It was not run.") for each in plan.commands if each not in replaced},
        replaced_commands=replaced,
        forbidden=not_named_by_user(state, protected(root_of(state), unplanned)),
        taken_back=workspace.taken_back(),
        overwritten=workspace.overwritten(),
        untracked=untracked,
        witness=proof.test if (proof := witness_of(state)) else "",
        tests_in_plan=plan.tests_to_update,
        tests_to_update=permit["tests_to_update"],
        renames=permit["renames"],
    )


def _is_within(path: str, allowed: list[str]) -> bool:
    """A command may have been allowed to write into a folder."""
    return any(path == each or (each.endswith("/") and path.startswith(each)) for each in allowed)


def _must_reproduce(state: AgentState) -> bool:
    is_fault = state["task_type"] == "debugging" or intent.has_traceback(state["task"]["request"])
    return is_fault and not state["found"]["failure"]


def replaced_commands(state: AgentState) -> dict[str, str]:
    """Each planned command that failed, with the model's last later command, if that succeeded."""
    tried, unplanned = state["work"]["commands"], _unplanned_commands(state)
    if state["loop"]["purpose"] != "rerun" or not unplanned or tried[unplanned[-1]]:
        return {}
    before = list(tried)[: list(tried).index(unplanned[-1])]
    return {
        command: unplanned[-1] for command in plan_of(state).commands if command in before and tried[command]
    }


def left_unchecked(state: AgentState) -> list[str]:
    presumed = state["found"]["presumed"]
    stale = state["work"]["stale_commands"]
    return [
        *filter(None, [state["found"]["lesson"]]),
        *([f"that {listed(presumed)} shows the fault you described"] if presumed else []),
        *(f"{label}, which was not allowed to run" for label in state["checks"]["declined"]),
        *(tests_elsewhere(root_of(state), checks_of(state)) if state["checks"]["results"] else []),
        *(f"`{command}` ran before the last edit, and not again" for command in stale),
    ]


def _is_users_command(state: AgentState) -> bool:
    if plan_of(state).files_to_change or state["task_type"] != "editing":
        return False
    is_known = state["permit"]["by_person"] or intent.quoted_command(state["task"]["request"])
    return bool(is_known) and not (plan_of(state).commands and _unplanned_commands(state))


def _unplanned_commands(state: AgentState) -> list[str]:
    """Those of the model's own that may have changed something."""
    planned, root = plan_of(state).commands, root_of(state)
    unplanned = [command for command in state["work"]["commands"] if command not in planned]
    return [
        command for command in unplanned if judge(command, root, current_scope().settings).kind != "read_only"
    ]
