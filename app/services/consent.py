"""What the user reads before allowing a plan or the project's checks, and which checks they have allowed."""

from collections.abc import Sequence
from pathlib import Path

from ..core import trust
from ..core.settings import Settings
from ..project.shell import confinement, judge, lacks_sandbox
from ..project.shell.tracing import beyond_undo
from ..project.workspace import Workspace
from ..schemas.checks import Check
from ..schemas.plan import ExecutionPlan
from .installs import install_of, network_use

_TOPIC = "check"


def is_trusted(root: Path, check: Check) -> bool:
    return bool(check.trusted or trust.decision(root, _TOPIC, check.label()))


def needs_person(root: Path, settings: Settings, check: Check) -> bool:
    """A check runs the model's code. With no sandbox, only a person or the user's rule can allow that."""
    if not lacks_sandbox(settings) or is_trusted(root, check):
        return False
    return judge(check.command, root, settings).kind != "allowed"


def trust_checks(root: Path, checks: Sequence[Check]) -> None:
    for check in checks:
        if not is_trusted(root, check):
            trust.decide(root, _TOPIC, check.label(), trusted=True)


def checks_question(settings: Settings, checks: Sequence[Check]) -> str:
    return f"These checks run the project's code:\n{_described(settings, checks)}\nAllow them in this folder?"


def plan_question(
    workspace: Workspace,
    settings: Settings,
    plan: ExecutionPlan,
    *,
    checks: Sequence[Check],
    disclosed: Sequence[str],
) -> str:
    """`disclosed` is what extensions say that they would do."""
    lines = []
    if plan.files_to_change:
        paths = [path if workspace.exists(path) else f"{path} (new)" for path in plan.files_to_change]
        lines.append(f"Change: {', '.join(paths)}")
    if plan.witness:
        lines.append(f"First, a test of the task is written in {plan.witness}, and the checks run it.")
    if plan.tests_to_update:
        lines.append(f"Test expectations may change in: {', '.join(plan.tests_to_update)}")
    lines += [f"Run: {command}" for command in plan.commands]
    if plan.commands:
        lines.append(f"Commands run {confinement(settings)}.")
    installs = [install_of(workspace, command) for command in plan.commands]
    lines += filter(None, [network_use(settings, installs)])
    lines += sorted({beyond_undo(workspace, settings, command) for command in plan.commands} - {""})
    lines += disclosed
    if plan.files_to_change and checks:
        lines.append(f"These checks will run the changed code:\n{_described(settings, checks)}")
    elif plan.files_to_change:
        lines.append("No checks will run the changed code.")
    return "\n".join([*lines, "Go ahead?"])


def plan_mode_summary(plan: ExecutionPlan) -> str:
    lines = ["Plan mode stops at the plan. Switch to ask or auto to have it carried out."]
    lines += [f"It would change {', '.join(plan.files_to_change)}."] if plan.files_to_change else []
    lines += [f"It would run `{command}`." for command in plan.commands]
    return " ".join(lines)


def _described(settings: Settings, checks: Sequence[Check]) -> str:
    where = confinement(settings)
    return "\n".join(f"  {each.label()}: {where if each.sandbox else 'with no sandbox'}" for each in checks)
