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
_RESERVED = {*PUBLIC, *IN_A_RUN, OTHER} - {fetch_page.name}
"""An added tool takes the place of any other of ours that has its name."""


def built_in(settings: Settings) -> list[Tool]:
    """The public tools that the settings make possible, enabled or not."""
    return [each for each in PUBLIC.values() if each is not web.web_search or can_search(settings)]


def all_tools(settings: Settings, extra: Iterable[Tool] = ()) -> tuple[list[Tool], list[Tool]]:
    """The built-in tools, and those of extensions and of the user, enabled or not."""
    found: dict[str, Tool] = {}
    for each in added_tools(settings):
        if each.name in found or each.name in _RESERVED:
            notify(f"{each.name} from {each.source} is left out: another tool has that name.", once=True)
        else:
            found[each.name] = each
    ours = [each for each in built_in(settings) if each.name not in found]
    return ours, [*(each for each in extra if each.name not in found), *found.values()]


def offered(settings: Settings, window: int, extra: Iterable[Tool] = ()) -> list[Schema]:
    """The same list for every stage, so that the server's cache holds."""
    public, others = all_tools(settings, extra)
    ours = [*_enabled(settings, public), *IN_A_RUN.values()]
    added = within_window(_enabled(settings, others), window)
    if estimate_tokens(json.dumps([each.schema for each in ours])) > window // 2:
        ours = [each for each in ours if each.is_dialogue or each in _ESSENTIAL]
        notify("The model's window is too small for all the tools, so it gets the basic ones.", once=True)
    return [each.schema for each in (*ours, *added)]


def resolve(context: ToolContext, call: Call, extra: Iterable[Tool] = ()) -> tuple[Tool, Call]:
    """The tool, and the call with its arguments in the tool's own types. Raises ToolError."""
    settings = context.settings
    tools = {each.name: each for each in built_in(settings)} | IN_A_RUN
    # Listing the others may have to start MCP servers.
    if call["name"] not in tools.keys() & _RESERVED:
        added = _enabled(settings, all_tools(settings, extra)[1])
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
