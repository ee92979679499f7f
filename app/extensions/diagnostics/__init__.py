"""After an edit, the new errors of the project's language server come with the edit's result."""

from ...core import ahead
from ...core.scope import notify
from ...core.tokens import shorten
from ...project.known_secrets import hide_output
from ...project.language_servers import Server, servers_for
from ...project.shell import confinement
from ...prompts.transcript import pending_calls
from ...schemas.plan import ExecutionPlan
from ...schemas.transcript import Call
from ...tools.registry import PUBLIC
from ...tools.tool import Result, ToolContext
from ..extension import Extension, Step
from .watch import Watch, watch_of

_MOST_ERRORS = 10
_MESSAGE_TOKENS = 80


def _disclose(context: ToolContext, plan: ExecutionPlan) -> list[str]:
    servers = _servers(context, plan.files_to_change)
    return list(dict.fromkeys(_disclosure(context, server) for server in servers))


def _disclosure(context: ToolContext, server: Server) -> str:
    return f"{server.name} checks each edit, and may run the project's code {confinement(context.settings)}."


def _servers(context: ToolContext, paths: list[str]) -> dict[Server, list[str]]:
    return servers_for(context.workspace.root, paths) if context.settings.diagnostics else {}


def _watches(step: Step) -> list[Watch]:
    """Starts the servers that were approved with the plan."""
    context, disclosed = step.context, step.permit["disclosed"]
    if not disclosed or ahead.is_rehearsing():
        return []
    servers = _servers(context, step.permit["writable"])
    approved = [server for server in servers if _disclosure(context, server) in disclosed]
    return [watch_of(context, server, servers[server]) for server in approved]


def _is_edit(call: Call) -> bool:
    return call["name"] in PUBLIC and PUBLIC[call["name"]].effect == "writes"


def _before_tool(step: Step, call: Call) -> None:
    for watch in _watches(step) if _is_edit(call) else []:
        watch.before_edit()


def _after_tool(step: Step, call: Call, result: Result) -> str | None:
    """The errors wait for the reply's last edit, which may mend what the earlier ones left half-made."""
    later_calls = [each for each in pending_calls(step.transcript) if each["id"] != call["id"]]
    return None if any(map(_is_edit, later_calls)) else _report(step)


def _report(step: Step) -> str | None:
    """The user is shown what the model is told."""
    watches = _watches(step)
    for watch in watches:
        watch.ask()
    errors = [error for watch in watches for error in watch.new_errors()]
    if not errors:
        return None
    lines = ["New errors:"]
    for error in errors[:_MOST_ERRORS]:
        message = " ".join(hide_output(error.message, step.context.workspace.root).split())
        lines.append(f"{error.path}:{error.line}: {shorten(message, _MESSAGE_TOKENS)}")
    if len(errors) > _MOST_ERRORS:
        lines.append(f"({len(errors) - _MOST_ERRORS} more)")
    report = "\n".join(lines)
    notify(report)
    return report


# `before_model` starts the servers while the model writes, and reports if a reply's last edit was refused.
DIAGNOSTICS = Extension(
    disclose=_disclose, before_model=_report, before_tool=_before_tool, after_tool=_after_tool
)
