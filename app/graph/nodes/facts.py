"""All that the verdict depends on, gathered from the state and from the files."""

from ...project.checks import tests_elsewhere
from ...project.shell.planned import keeps_to_plan, with_planned
from ...project.workspace import protected
from ...services.evidence import Facts, renames_in
from ...services.permissions import locked
from ..env import Env
from ..state import AgentState, checks_of, plan_of, results_of


def facts_of(state: AgentState, env: Env) -> Facts:
    workspace, permit, plan, ran = env.workspace, state["permit"], plan_of(state), state["work"]["ran"]
    changes, from_git = workspace.changes(), workspace.brought_by_git()
    allowed = [*permit["writable"], *(from_git or ())]
    unplanned = [change.path for change in changes if not _is_within(change.path, allowed)]
    is_only_a_commit = from_git is not None and not changes
    has_files = bool(plan.files_to_change) or any(change.path in permit["writable"] for change in changes)
    expects_changes = has_files and not is_only_a_commit
    acts = [each["command"] for each in ran if each["acts"]]
    ran_only_planned = all(keeps_to_plan(each, env.root, permit["commands"]) for each in acts)
    return Facts(
        changes=changes,
        checked=results_of(state),
        targets=state["task"]["targets"],
        is_bug=state["task_type"] == "debugging",
        request=state["task"]["request"],
        ran=list(with_planned(ran, env.root, plan.commands)),
        plan=plan,
        expects_changes=expects_changes,
        is_users_command=permit["by_person"] and not expects_changes and ran_only_planned,
        by_person=permit["by_person"],
        from_git=from_git,
        forbidden=locked(protected(env.root, unplanned), permit),
        taken_back=workspace.taken_back(),
        overwritten=workspace.overwritten(),
        untracked=workspace.untracked(),
        tests_to_update=permit["tests_to_update"],
        renames=renames_in(changes) | permit["renames"],
    )


def _is_within(path: str, allowed: list[str]) -> bool:
    """A command may have been allowed to write into a folder."""
    return any(path == each or (each.endswith("/") and path.startswith(each)) for each in allowed)


def left_unchecked(state: AgentState, env: Env) -> list[str]:
    return [
        *(f"{label}, which was not allowed to run" for label in state["checks"]["declined"]),
        *(tests_elsewhere(env.root, checks_of(state)) if state["checks"]["results"] else []),
    ]
