"""Every tool that the model may call, and the tool that a call means."""

import json
from collections.abc import Iterable

from ..core.errors import ToolError
from ..core.scope import notify
from ..core.settings import Settings
from ..core.tokens import estimate_tokens, listed
from ..schemas.transcript import Call
from . import dialogue, files, search, shell, web
from .added import added_tools
from .fetch_page import fetch_page
from .overflow import OTHER, other_tool, unwrapped, within_window
from .search_providers import can_search
from .tool import Schema, Tool, ToolContext

PUBLIC = {
    each.name: each
    for each in (
        files.read_file,
        search.list_files,
        search.find_files,
        search.grep,
        search.search_code,
        files.replace_in_file,
        files.replace_symbol,
        files.rename_symbol,
        files.write_file,
        files.delete_file,
        files.move_file,
        shell.run_terminal_command,
        fetch_page,
        web.web_search,
    )
}
"""The built-in tools that the user can disable. All but `fetch_page` also work outside a run."""
IN_A_RUN = {
    each.name: each for each in (shell.process, dialogue.propose_plan, dialogue.ask_user, dialogue.conclude)
}
_ESSENTIAL = (
    files.read_file,
    search.grep,
    files.replace_in_file,
    files.write_file,
    shell.run_terminal_command,
)


def built_in(settings: Settings) -> list[Tool]:
    """The public tools that the settings make possible, enabled or not."""
    return [each for each in PUBLIC.values() if each is not web.web_search or can_search(settings)]


def others(settings: Settings, extra: Iterable[Tool] = ()) -> list[Tool]:
    """The tools of extensions and those that the user added, enabled or not."""
    found: dict[str, Tool] = {}
    for each in (*extra, *added_tools(settings)):
        if each.name in (*found, *PUBLIC, *IN_A_RUN, OTHER):
            notify(f"{each.name} from {each.source} is left out: another tool has that name.", once=True)
        else:
            found[each.name] = each
    return list(found.values())


def offered(settings: Settings, window: int, extra: Iterable[Tool] = ()) -> list[Schema]:
    """The same list for every stage, so that the server's cache holds."""
    ours = [*_enabled(settings, built_in(settings)), *IN_A_RUN.values()]
    added = within_window(_enabled(settings, others(settings, extra)), window)
    if estimate_tokens(json.dumps([each.schema for each in ours])) > window // 2:
        ours = [each for each in ours if each.is_dialogue or each in _ESSENTIAL]
        notify("The model's window is too small for all the tools, so it gets the basic ones.", once=True)
    return [each.schema for each in (*ours, *added)]


def resolve(context: ToolContext, call: Call, extra: Iterable[Tool] = ()) -> tuple[Tool, Call]:
    """The tool, and the call with its arguments in the tool's own types. Raises ToolError."""
    settings = context.settings
    tools = {each.name: each for each in built_in(settings)} | IN_A_RUN
    if call["name"] not in tools:  # Listing the others may have to start MCP servers.
        added = _enabled(settings, others(settings, extra))
        call = unwrapped(call, added)
        tools |= {each.name: each for each in (*added, other_tool(added))}
    name = call["name"]
    if name not in tools:
        names = [each for each in tools if each != OTHER and settings.is_enabled(each)]
        raise ToolError(f"There is no tool {name[:60]} here. The tools are: {listed(names, 30)}.")
    if name in PUBLIC and not settings.is_enabled(name):
        raise ToolError(f"The user has disabled {name}.")
    return tools[name], {**call, "args": tools[name].parse(context, call["args"])}


def _enabled(settings: Settings, tools: Iterable[Tool]) -> list[Tool]:
    return [each for each in tools if settings.is_enabled(each.name)]
