"""How a tool call or a route reads to a person, in every front end."""

import json
import re
from collections.abc import Iterable, Mapping
from string import Formatter
from typing import Any, Literal

from ..schemas.task import TaskType

Kind = Literal["read", "search", "edit", "delete", "move", "execute", "fetch", "other"]
"""ACP's names for what a call does."""

ROUTE_TITLES: dict[TaskType, str] = {
    "analysis": "Looking into it",
    "editing": "Working on a change",
    "debugging": "Looking for the bug",
    "refactoring": "Restructuring the code",
}
_BUILT_IN: dict[str, tuple[Kind, str]] = {
    "read_file": ("read", "Read {path}"),
    "list_files": ("read", "List {path}"),
    "find_files": ("search", "Find {pattern}"),
    "grep": ("search", "Search for {pattern} in {path}"),
    "search_code": ("search", "Search for {query}"),
    "explore": ("search", "Explore: {question}"),
    "replace_in_file": ("edit", "Edit {path}"),
    "replace_symbol": ("edit", "Edit {path}"),
    "rename_symbol": ("edit", "Rename {name} to {new_name}"),
    "write_file": ("edit", "Write {path}"),
    "delete_file": ("delete", "Delete {path}"),
    "move_file": ("move", "Move {path} to {new_path}"),
    "run_terminal_command": ("execute", "Run {command}"),
    "process": ("other", "Check background process {id}"),
    "web_search": ("fetch", "Search the web for {query}"),
    "fetch_page": ("fetch", "Fetch {url}"),
    "propose_plan": ("other", "Propose a plan"),
    "ask_user": ("other", "Ask: {question}"),
    "conclude": ("other", "Finish: {reason}"),
    "other_tool": ("other", "Look up the tool {name}"),
}
_MOST_CHARACTERS = 300


def call_kind(name: str) -> Kind:
    return _BUILT_IN[name][0] if name in _BUILT_IN else "other"


def counts_lines(name: str) -> bool:
    """Whether the call's title is whole only once its diffs are known."""
    return call_kind(name) in ("edit", "delete")


def call_title(name: str, arguments: Mapping[str, Any], diffs: Iterable[str] = ()) -> str:
    """Such as `Edit cart.py +3 -1`. `diffs` are the call's, one for each file."""
    title = _built_in(name, arguments) if name in _BUILT_IN else _added(name, arguments)
    if len(title) > _MOST_CHARACTERS:
        title = f"{title[:_MOST_CHARACTERS]}..."
    return title + _line_counts(diffs) if counts_lines(name) else title


def tool_title(name: str) -> str:
    """`create_issue` and `createIssue` read as `Create issue`. Another agent's title stays as it is."""
    if not re.fullmatch(r"[\w-]+", name):
        return name
    return re.sub(r"[_-]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().capitalize()


def _built_in(name: str, arguments: Mapping[str, Any]) -> str:
    """A refused call has whatever arguments the model gave, so the title ends where one is missing."""
    given = {key: value for key, value in arguments.items() if value not in (None, "")}
    if given.get("path", ".") == ".":
        given["path"] = "the project" if name in ("list_files", "grep") else "a file"
    template = _BUILT_IN[name][1]
    if name == "process" and given.get("stop"):
        template = "Stop background process {id}"
    title = ""
    for words, key, _, _ in Formatter().parse(template):
        if key and key not in given:
            return title or words.removesuffix(" for ").rstrip(": ")
        title += words + str(given[key] if key else "")
    return title + (_line_range(given) if name == "read_file" else "")


def _added(name: str, arguments: Mapping[str, Any]) -> str:
    if len(arguments) == 1 and isinstance(only := next(iter(arguments.values())), str):
        return f"{tool_title(name)} {only}"
    pairs = (f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in arguments.items())
    return " ".join([tool_title(name), *pairs])


def _line_range(arguments: Mapping[str, Any]) -> str:
    first, last = arguments.get("start_line", 1), arguments.get("end_line", 0)
    if not (isinstance(first, int) and isinstance(last, int)):
        return ""
    if first < 0:
        return f", the last {-first} lines"
    if last > 0:
        return f":{max(first, 1)}-{last}"
    return f" from line {first}" if first > 1 else ""


def _line_counts(diffs: Iterable[str]) -> str:
    signs = [line[:1] for diff in diffs for line in diff.partition("\n@@")[2].split("\n")]
    counts = {"+": signs.count("+"), "\N{MINUS SIGN}": signs.count("-")}
    return "".join(f" {sign}{count}" for sign, count in counts.items() if count)
