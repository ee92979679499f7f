"""`config` and `mcp-config`: showing and changing the settings and the MCP servers."""

import getpass
import json
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...core import config
from ...core.errors import SetupError
from ...core.paths import config_file, servers_file
from .screen import read_line, say

Flags = Mapping[str, Any]
_SERVER_MENU = "add, remove NAME, import FILE, trust, or Enter to finish: "


def configure(root: Path, flags: Flags) -> None:
    """Ask for one setting after another, until an empty line."""
    _reporting(show_settings, root, flags)
    while reply := (read_line("Setting to change, or Enter to finish: ") or "").strip():
        _reporting(_ask_setting, root, flags, reply)


def show_settings(root: Path, flags: Flags) -> None:
    settings, places = config.shown_settings(root, flags), config.overrides(root, flags)
    withheld = config.withheld_keys(root, flags)
    for name, value in settings.items():
        unset = "(set for another address)" if name in withheld else "(unset)"
        shown = unset if value is None else json.dumps(value, ensure_ascii=False)
        shown = config.HIDDEN if value and config.is_key(name) else shown
        say(f"{name} = {shown}" + (f"  # from {places[name]}" if name in places else ""))
    say(f"# Saved in {config_file()}")


def setting_as_text(root: Path, flags: Flags, word: str) -> str:
    value = config.shown_settings(root, flags)[config.setting_named(word)]
    return ",".join(value) if isinstance(value, list) else "" if value is None else str(value)


def change_setting(root: Path, flags: Flags, word: str, value: str | None) -> None:
    """None removes it, even if it is no setting, so that a mistyped line can be taken out."""
    name = word if value is None and word in config.saved_names() else config.setting_named(word)
    is_list = name.endswith(("_tools", "_commands", "_servers", "_files"))
    config.save_settings({name: _as_list(value) if value and is_list else value})
    say(f"{'Removed' if value is None else 'Saved'} {name}.")
    if place := config.overrides(root, flags).get(name):
        say(f"{place} is set too, and wins.")
    if name.endswith("base_url"):
        for key in config.withheld_keys(root, flags):
            say(f"Your {key} is for another address, and is not sent to this one. Set it again to send it.")


def read_value(name: str) -> str:
    """From the terminal, where a key is not echoed, or else from a line of standard input."""
    prompt = f"{name}: "
    if not config.is_key(name):
        return (read_line(prompt) or "").strip()
    return _read_hidden(prompt)


def _read_hidden(prompt: str) -> str:
    try:
        return (getpass.getpass(prompt) if sys.stdin.isatty() else sys.stdin.readline()).strip()
    except EOFError:
        return ""


def _as_list(value: str) -> Any:
    """A list may be typed as `config` shows it, or with commas alone."""
    try:
        return json.loads(value) if value.startswith("[") else value
    except ValueError:
        raise SetupError('A list is written as a,b or as ["a", "b"].') from None


def _ask_setting(root: Path, flags: Flags, reply: str) -> None:
    from ...setup.starting_config import meanings

    word, value = (*re.split(r"\s*=\s*|\s+", reply, maxsplit=1), "")[:2]
    name = config.setting_named(word)
    if not value:
        say(f"{meanings()[name]}\nEnter keeps it, and - goes back to the default.")
        value = read_value(name)
    if value:
        unquoted = value[1:-1] if re.fullmatch(r'"[^"]*"', value) else value
        change_setting(root, flags, name, None if value == "-" else unquoted)


def configure_servers(root: Path, flags: Flags) -> None:
    """Ask for one change after another, until an empty line."""
    _reporting(show_servers, root, flags)
    while reply := (read_line(_SERVER_MENU) or "").strip():
        action, _, word = reply.partition(" ")
        _reporting(_act_on_servers, root, flags, action.lower(), word.strip())


def show_servers(root: Path, flags: Flags, only: Sequence[str] = ()) -> None:
    from ...core.scope import showing_notices
    from ...tools.mcp_servers import server_states

    with showing_notices(root, {}, say):
        states = server_states(root, flags)
    for state in states:
        if state.name in only or not only:
            say(f"{state.name} ({state.source}): {state.target}")
            say(f"  {state.status}" + (f": {', '.join(state.tools)}" if state.tools else ""))
    if not states:
        say(f"No MCP servers. Yours go in {servers_file()}")


def add_server(name: str, words: Sequence[str], variables: Sequence[str], headers: Sequence[str]) -> None:
    from ...tools.mcp_servers import anchored, require_free, save_server
    from ...tools.mcp_servers.files import saved_servers

    if not words:
        raise SetupError("Give the server's address, or -- and its command.")
    is_remote = "://" in words[0]
    if (is_remote and (words[1:] or variables)) or (headers and not is_remote):
        raise SetupError("An address takes only --header, and a command takes only --env.")
    command, *arguments = anchored(words, Path.cwd())
    entry: dict[str, Any] = {"url": words[0]} if is_remote else {"command": command, "args": arguments}
    more = {"env": _pairs(variables, "=", "NAME=VALUE"), "headers": _pairs(headers, ":", '"Name: value"')}
    entry |= {key: value for key, value in more.items() if value}
    with config.changing():
        if saved_servers().get(name) != entry:  # A setup script may be run twice.
            require_free(name)
        save_server(name, entry)
    say(f"Saved {name} in {servers_file()}")


def drop_server(root: Path, flags: Flags, name: str) -> None:
    from ...tools import server_renaming

    server_renaming.drop_server(root, flags, name)
    say(f"Removed {name}.")


def import_file(name: str) -> list[str]:
    from ...core.scope import showing_notices
    from ...tools.mcp_servers import import_servers

    path = Path(os.path.expanduser(name))  # noqa: PTH111 - Path's own raises for an unknown user
    if not os.path.isfile(path):  # noqa: PTH113 - and for a long name
        raise SetupError(f"{name} is not a file.")
    with showing_notices(Path.cwd(), {}, say):
        added, kept = import_servers(config.read_text(path), name)
    say(f"Added {', '.join(added) or 'nothing new'}.")
    if kept:
        say(f"Kept your own {', '.join(kept)}. Remove that first to replace it.")
    return added


def trust_folder(root: Path) -> None:
    from ...schemas.approval import Answer, Question
    from ...tools.repository_config import trust_requests

    found = list(trust_requests(root))
    for pending in found:
        say(pending.question)
        reply = read_line("[yes/no] ")
        if reply is None:
            raise SetupError("There was no answer, so nothing was decided.")
        trusted = Answer.parse(reply, Question(id="", kind="trust", summary=pending.question)).approved
        pending.decide(trusted)
        say("Trusted." if trusted else "Not trusted.")
    if not found:
        say("This folder has no MCP servers, tools, hooks or settings of its own.")


def _act_on_servers(root: Path, flags: Flags, action: str, word: str) -> None:
    if action == "trust":
        trust_folder(root)
    elif action == "remove":
        drop_server(root, flags, word or _required("Name"))
    elif action == "import":
        show_servers(root, flags, import_file(word or _required("File")))
    elif action == "add":
        _ask_server(name := word or _required("Name"))
        show_servers(root, flags, [name])
    else:
        raise SetupError("That is none of the choices.")


def _ask_server(name: str) -> None:
    from ...project.shell.system import split
    from ...tools.mcp_servers import require_free

    require_free(name)
    try:
        words = split(_required("Command or address"))
    except ValueError as error:
        raise SetupError(f"The command cannot be read: {str(error).lower()}.") from None
    is_remote, pairs = "://" in words[0], []
    while key := (read_line(f"{'Header' if is_remote else 'Variable'}'s name, or Enter: ") or "").strip():
        pairs.append(f"{key}{':' if is_remote else '='}{_read_hidden('Its value (not shown): ')}")
    add_server(name, words, [] if is_remote else pairs, pairs if is_remote else [])


def _required(what: str) -> str:
    if reply := (read_line(f"{what}: ") or "").strip():
        return reply
    raise SetupError("Nothing was changed.")


def _pairs(given: Sequence[str], separator: str, shape: str) -> dict[str, str]:
    parts = [each.partition(separator) for each in given]
    if not all(name.strip() and found for name, found, _ in parts):
        raise SetupError(f"Write each as {shape}.")
    return {name.strip(): value.strip() for name, _, value in parts}


def _reporting(action: Callable[..., object], *arguments: Any) -> None:
    """A mistake is no reason to leave the dialogue."""
    try:
        action(*arguments)
    except SetupError as error:
        say(str(error))
