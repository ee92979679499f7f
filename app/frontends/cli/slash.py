"""The chat's commands, and telling one from a task."""

import difflib
import re
from collections.abc import Callable
from typing import NamedTuple


class Command(NamedTuple):
    description: str
    argument: str = ""
    """As help shows it. Brackets make it optional."""
    needs_slash: bool = False
    """Without one, the word may well be a task or an answer."""


COMMANDS = {
    "help": Command("list these commands"),
    "undo": Command("take back the last task's changes, or one file's", "[FILE|partial]"),
    "redo": Command("apply them again", "[partial]"),
    "rewind": Command("list the turns, or go back to before one", "[NUMBER]"),
    "diff": Command("show what /undo would take back"),
    "commit": Command("commit this conversation's changes", "[HINT]"),
    "review": Command("look for bugs in your changes", "[REF]"),
    "run": Command("run a command, and show the model its output", "COMMAND", needs_slash=True),
    "ps": Command("list the background processes, or read one", "[NUMBER]"),
    "stop": Command("stop a background process", "NUMBER|all", needs_slash=True),
    "queue": Command("list the waiting tasks, add one, go on, or drop them", "[TASK|go|clear]"),
    "resume": Command("go on with a stopped task, or list conversations", "[CORRECTION|ID]"),
    "compact": Command("have the model sum up, to free its window", "[FOCUS]", needs_slash=True),
    "new": Command("start a new conversation; nothing is deleted", needs_slash=True),
    "fork": Command("go on in a copy of this conversation", needs_slash=True),
    "copy": Command("copy the last answer to the clipboard", needs_slash=True),
    "history": Command("list this conversation's tool calls"),
    "message history": Command("show its tasks and answers"),
    "clear history": Command("the same as /new"),
    "permissions": Command("show how much is asked, or switch it", "[plan|ask|auto]"),
    "think": Command("show whether the model thinks, or switch it", "[on|off]", needs_slash=True),
    "model": Command("list the models, or change to one", "[NAME]"),
    "index": Command("bring the index up to date"),
    "tools": Command("list the tools"),
    "enable": Command("let the model use a tool", "TOOL"),
    "disable": Command("keep a tool from the model", "TOOL"),
    "enable-all": Command("enable every tool"),
    "disable-all": Command("disable every tool"),
    "mode": Command("offer every tool, or only the enabled ones", "all|selective"),
    "servers": Command("list the MCP servers and their state"),
    "config": Command("change settings"),
    "mcp-config": Command("add or remove MCP servers"),
    "quit": Command("leave; also exit, q or Ctrl-D"),
}
_MODES = ("plan", "ask", "auto")
_ALIASES = {"exit": "quit", "q": "quit", "?": "help"}
_NAMES = "|".join(re.escape(name).replace(r"\ ", " +") for name in (*COMMANDS, *_ALIASES))
_COMMAND = re.compile(rf"(/?)({_NAMES})(?:\s+(.*))?", re.IGNORECASE | re.ASCII | re.DOTALL)
_UNKNOWN = re.compile(r"/([\w-]+)(?:\s+(.*))?", re.DOTALL)


def parse(line: str, tool_names: Callable[[], list[str]] = list) -> tuple[str, str] | None:
    """A command's name and argument, or None for a task. After a slash the name may be a mistyped one."""
    if known := _COMMAND.fullmatch(line.strip()):
        name, argument = " ".join(known[2].lower().split()), known[3] or ""
        name = _ALIASES.get(name, name)
        if name == "mode" and argument.lower() in _MODES:
            name = "permissions"
        return (name, argument) if known[1] or _is_whole(name, argument, tool_names) else None
    unknown = _UNKNOWN.fullmatch(line.strip())
    # "/tmp fills up" is a task.
    return (unknown[1], "") if unknown and (not unknown[2] or nearest(unknown[1])) else None


def nearest(name: str) -> str | None:
    firsts = {command.split()[0]: command for command in COMMANDS}
    close = difflib.get_close_matches(name.lower(), firsts, n=1, cutoff=0.75)
    return firsts[close[0]] if close else None


def _is_whole(name: str, argument: str, tool_names: Callable[[], list[str]]) -> bool:
    """With no slash, "disable grep" is a command and "disable logging" is a task."""
    if name in ("enable", "disable") and len(argument.split()) == 1:
        return bool(difflib.get_close_matches(argument.lower(), map(str.lower, tool_names()), 1, 0.75))
    if COMMANDS[name].needs_slash:
        return False
    choices = {"mode": ("all", "selective"), "permissions": _MODES}
    return not argument or argument.lower() in choices.get(name, ())
