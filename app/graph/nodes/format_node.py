"""Before the last checks, the project's formatter tidies what the run has written."""

from ...core.errors import ToolError
from ...core.scope import current_scope, notify
from ...project.formatters import formatter_for
from ...services.formatting import format_change
from ..state import AgentState, Update
from ..views import root_of, workspace_of


def formatters_of(state: AgentState, paths: list[str]) -> list[str]:
    """The names of those that would run on these files."""
    found = (formatter_for(root_of(state), path) for path in paths if current_scope().settings.auto_format)
    return list(dict.fromkeys(each.name for each in found if each))


def format_node(state: AgentState) -> Update:
    workspace, permit = workspace_of(state), state["permit"]
    if state["work"]["steps"] or not permit["formatters"]:
        return {}
    for change in workspace.changes():
        formatter = formatter_for(root_of(state), change.path)
        is_ours = change.after and change.path in permit["writable"]
        if not (is_ours and formatter and formatter.name in permit["formatters"]):
            continue
        try:
            if not format_change(workspace, current_scope().settings, formatter, change):
                notify(f"{formatter.name} fails on {change.path}, which is left unformatted.", once=True)
        except ToolError as error:
            notify(f"{change.path} is left unformatted. {error}", once=True)
    return {}
