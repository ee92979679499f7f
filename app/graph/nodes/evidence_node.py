"""Runs the checks after a change, and gathers all that the verdict depends on."""

from ...core.tokens import listed
from ...services import intent
from ...services.evidence import Facts, check_after, propped_up, related_failures, report, weigh
from ...services.ignore import is_test_path
from ...services.workspace import current_workspace
from ..runtime import ask
from ..state import AgentState, Update
from ..views import baseline_of, checked_of, checks_of, plan_of, wishes_of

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
        edited = [path for path in changed if is_test_path(path) and path not in state["tests_to_update"]]
        for each in checked if not state["renames"] else ():
            each.propped = propped_up(each, changed, edited)
    lines = [report(each.result, "after", each.comparison.repeat_seconds) for each in checked]
    receipt = lines or state["receipt"]
    return {"checked": [each.model_dump() for each in checked], "receipt": receipt, "recheck": False}


def whole_suite_node(state: AgentState) -> Update:
    """Offers the rest of a slow suite, once, when the related tests are content."""
    partial = [each.result.check.label() for each in checked_of(state) if each.result.partial]
    if not partial or _WHOLE_SUITE in state["declined"] or weigh(facts_of(state)).status == "failed":
        return {}
    summary = f"Only the related tests have run, because all of {', '.join(partial)} is slow. Run it all now?"
    if ask("command", summary, grantable=True).approved:
        return {"whole_suite": True, "recheck": True}
    return {"declined": [*state["declined"], _WHOLE_SUITE]}


def left_unchecked(state: AgentState) -> list[str]:
    refused = [
        label for label in state["declined"] if label != _WHOLE_SUITE and not label.startswith("sandbox: ")
    ]
    return [
        *([f"that {listed(state['presumed'])} shows the fault you described"] if state["presumed"] else []),
        *(f"{label}, which was not allowed to run" for label in refused),
        *(f"`{command}` ran before the last edit, and not again" for command in state["stale_commands"]),
    ]


def facts_of(state: AgentState) -> Facts:
    plan, baseline, request = plan_of(state), baseline_of(state), state["request"]
    results = list(baseline.values())
    static = [each for each in results if each.check.kind in intent.static_checks_to_fix(request)]
    is_located = intent.has_traceback(request) or state["targets"]
    is_users = state["seen_by_person"] or bool(intent.quoted_command(request))
    return Facts(
        changes=current_workspace().changes(),
        checked=checked_of(state),
        targets=state["targets"],
        related=[] if is_located else state["presumed"] or related_failures(state["task"], results),
        static_targets={each.check.label(): len(each.problems) for each in static if each.problems},
        must_reproduce=_must_reproduce(state),
        expects_changes=bool(plan.files_to_change),
        is_users_command=is_users and not plan.files_to_change and state["task_type"] == "editing",
        is_about_prose=intent.is_about_prose(wishes_of(state)),
        wants_failing_test=intent.asks_for_failing_test(request),
        commands={command: state["commands"].get(command, "It was not run.") for command in plan.commands},
        writable=state["writable"],
        tests_to_update=state["tests_to_update"],
        renames=state["renames"],
    )


def _must_reproduce(state: AgentState) -> bool:
    is_fault = state["task_type"] == "debugging" or intent.has_traceback(state["request"])
    return is_fault and not state["failure"]
