"""The tool that runs shell commands."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from ..core.errors import ToolError
from ..core.scope import current_scope
from ..core.settings import Settings
from ..project.shell import blocked_by_sandbox, end_orphan, judge, run_command
from ..project.workspace import UNKNOWN, Workspace
from .define import agent_tool, tool_workspace

MAX_TIMEOUT_SECONDS = 3600


@dataclass(frozen=True)
class CommandOutcome:
    text: str
    ok: bool
    blocked: bool = False
    """It seems to have failed only for want of the network or a service."""
    unknown: bool = False


@agent_tool
def run_terminal_command(command: str, timeout: float = 0) -> str:
    """Run a shell command. End it with & to keep it running."""
    workspace, settings = tool_workspace(), current_scope().settings
    verdict = judge(command, workspace.root, settings)
    if verdict.kind in ("destructive", "denied"):
        raise ToolError(f"The command was not run: {verdict.reason}.")
    return run_permitted(workspace, settings, command, timeout).text


def earlier_outcome(workspace: Workspace, step: str) -> str | None:
    """As `Workspace.outcome`, once whatever a crash left running of that step has been ended."""
    for pid, created in workspace.orphans(step):
        end_orphan(pid, created)
    return workspace.outcome(step)


def run_permitted(
    workspace: Workspace,
    settings: Settings,
    command: str,
    timeout: float,
    *,
    step: str | None = None,
    planned: Sequence[str] = (),
    sandbox: bool = True,
    network: Sequence[str] = (),
) -> CommandOutcome:
    """Run a command at most once for `step`, however often the process dies and the step is taken again."""
    earlier = earlier_outcome(workspace, step) if step else None
    if earlier == UNKNOWN:
        text = "This command was interrupted, so its outcome is unknown. It was not run again."
        return CommandOutcome(text, ok=False, unknown=True)
    if earlier:
        return CommandOutcome(**json.loads(earlier))
    seconds = _seconds(settings, timeout)
    with workspace.command_step(step, about=" ".join([command, *planned])) as record:
        result = run_command(
            command,
            workspace.root,
            settings,
            timeout=seconds,
            sandbox=sandbox,
            on_start=record.started,
            network=network,
        )
        ok = result.exit_code == 0
        outcome = CommandOutcome(
            result.text_for_model(workspace.root),
            ok,
            not ok and result.sandboxed and blocked_by_sandbox(result.output),
        )
        record.finished(json.dumps(asdict(outcome)))
    return outcome


def run_before_approval(
    workspace: Workspace, settings: Settings, command: str, timeout: float, network: Sequence[str]
) -> CommandOutcome:
    """Like a baseline check, it is not journalled: what changes meanwhile is no work of this run's."""
    with workspace.lock():
        result = run_command(
            command, workspace.root, settings, timeout=_seconds(settings, timeout), network=network
        )
    return CommandOutcome(result.text_for_model(workspace.root), result.exit_code == 0)


def _seconds(settings: Settings, timeout: float) -> float:
    return min(timeout, MAX_TIMEOUT_SECONDS) if timeout > 0 else settings.command_timeout
