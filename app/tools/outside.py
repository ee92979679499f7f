"""A call from another program's model. It counts as approved as far as `--yes` would grant it."""

from ..core.errors import ToolError
from ..core.scope import current_scope
from ..project.shell import judge
from ..project.workspace import diff_for_model, protected, protected_in
from ..schemas.transcript import Call
from ..services.codebase_indexer import scale_warning
from .calls import SHELL, built_in, checked, preview, tool_named
from .define import tool_workspace
from .files import PROPOSALS
from .shell import run_permitted


def offered() -> tuple[str, ...]:
    """Only ours: the client can reach another server's tools itself."""
    return tuple(filter(current_scope().settings.is_enabled, built_in()))


def admitted(call: Call) -> Call:
    if call["name"] in offered():
        return checked(call)
    if call["name"] in built_in():
        raise ToolError(f"The user has disabled {call['name']}.")
    raise ToolError(f"There is no tool {call['name'][:60]}. The tools are: {', '.join(offered())}.")


def doubt_about(call: Call) -> str | None:
    """Why a person must agree to the call first. Raises ToolError if nobody could allow it."""
    if call["name"] == SHELL:
        return _doubt_about_command(call["args"]["command"])
    if call["name"] in PROPOSALS:
        changes = preview(tool_workspace(), call)
        if guarded := protected(current_scope().root, (change.path for change in changes)):
            return f"This changes {', '.join(guarded)}, which is protected.\n{diff_for_model(changes)}"
    return scale_warning(current_scope().root) if call["name"] == "search_code" else None


def _doubt_about_command(command: str) -> str | None:
    verdict = judge(command, current_scope().root, current_scope().settings)
    if verdict.kind == "denied":
        raise ToolError(f"The command was not run: {verdict.reason}.")
    if verdict.kind == "destructive":
        return f"Command: {command}\nIt is destructive: {verdict.reason}."
    guarded = protected_in(current_scope().root, command)
    if guarded and verdict.kind != "read_only":
        return f"Command: {command}\nIt may change {', '.join(guarded)}."
    return None


def carry_out(call: Call) -> str:
    """Only after `doubt_about`, and a person's yes if it found one."""
    if call["name"] == SHELL:
        command, timeout = call["args"]["command"], call["args"].get("timeout", 0)
        return run_permitted(tool_workspace(), current_scope().settings, command, timeout).text
    function = tool_named(call["name"]).func
    assert function is not None
    return str(function(**call["args"]))
