"""A call under the names that hooks from other agents expect."""

from typing import Any

from ...schemas.transcript import Call
from ...tools.added import added_tools
from ...tools.registry import PUBLIC
from ...tools.tool import ToolContext

_EDIT = "Edit MultiEdit apply_patch"
_TOOLS = {
    "run_terminal_command": "Bash run_shell_command shell",
    "read_file": "Read",
    "list_files": "LS list_directory",
    "find_files": "Glob",
    "grep": "Grep grep_search",
    "write_file": "Write apply_patch",
    "replace_in_file": _EDIT,
    "replace_symbol": _EDIT,
    "rename_symbol": _EDIT,
    "delete_file": _EDIT,
    "move_file": _EDIT,
    "fetch_page": "WebFetch web_fetch",
    "web_search": "WebSearch",
}
_ARGUMENTS = {"old_text": "old_string", "new_text": "new_string", "new_code": "new_string"}


def names_of(context: ToolContext, name: str) -> list[str]:
    """The most usual name comes first."""
    if name in PUBLIC:
        return [*_TOOLS.get(name, "").split(), name]
    sources = [each.source for each in added_tools(context.settings) if each.name == name]
    servers = [source for source in sources if not source.endswith(".py")]
    return [*(f"mcp__{server}__{name.removeprefix(f'{server}_')}" for server in servers), name]


def input_of(context: ToolContext, call: Call) -> dict[str, Any]:
    if call["name"] not in PUBLIC:
        return call["args"]
    arguments = _with_other_names(call["args"])
    if "path" in arguments:
        arguments["file_path"] = str(context.workspace.root / arguments["path"])
    if arguments.get("edits"):
        arguments["edits"] = [_with_other_names(each) for each in arguments["edits"]]
    return arguments


def _with_other_names(arguments: dict[str, Any]) -> dict[str, Any]:
    return arguments | {theirs: arguments[ours] for ours, theirs in _ARGUMENTS.items() if ours in arguments}
