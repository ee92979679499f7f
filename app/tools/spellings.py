"""Reads a call's arguments as they were meant. Models bring the spellings of the agents that they know."""

import json
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from ..core.errors import ToolError
from ..project.file_names import FileNames
from ..project.shell import system
from ..project.workspace.paths import confine

Arguments = dict[str, Any]

SPELLINGS = {
    "path": "file_path file filename target_file absolute_path relative_path dir directory dir_path folder "
    "source src old_path",
    "new_path": "destination dest dst to",
    "old_text": "old_string old_str old search find",
    "new_text": "new_string new_str new replace replacement",
    "replace_all": "all allow_multiple global",
    "content": "contents file_text text",
    "name": "symbol old_name",
    "new_code": "code content",
    "start_line": "offset start line_start from_line",
    "end_line": "end line_end to_line",
    "limit": "num_lines max_lines line_count",
    "line_range": "view_range range",
    "pattern": "query regex glob",
    "query": "pattern q",
    "command": "cmd",
    "cwd": "workdir working_dir working_directory dir directory dir_path",
    "timeout": "timeout_seconds timeout_s",
    "background": "run_in_background is_background",
    "id": "process_id shell_id",
    "wait_for": "until",
    "stop": "kill",
}
"""Other names for each argument. Letter case, `_` and `-` do not count."""
_REMARKS = ("description", "explanation", "justification")
"""Other agents ask the model why it makes a call. Saying so asks nothing of the tool."""
_FREE_TEXTS = ("content", "pattern", "query")
"""Required arguments whose whole text may well be the word `null`."""


def meant(
    root: Path, tool: str, shape: type[BaseModel], given: Arguments, planned: Collection[str] = ()
) -> Arguments:
    """The arguments under our names and in our types. Raises ToolError, and never leaves one out."""
    real, converted = list(shape.model_fields), _CONVERSIONS.get(tool, {})
    arguments: Arguments = {}
    required = [name for name in _FREE_TEXTS if name in real and shape.model_fields[name].is_required()]
    try:
        for word, value in given.items():
            name = _our_name(word, [*real, *converted])
            if value is None or (name is None and word in _REMARKS):
                continue
            if name is None:
                raise ValueError(f"there is no {word[:60]}")
            _put(arguments, name, value)
        _restore_nulls(given, arguments, real, required)
        for name, convert in converted.items():
            if name in arguments:
                convert(root, arguments, arguments.pop(name))
        for name, value in arguments.items():
            if shape.model_fields[name].annotation in (str, str | None):
                arguments[name] = _as_text(value)
        _respell_paths(FileNames(root), arguments, planned)
        return shape.model_validate(arguments).model_dump(exclude_unset=True)
    except ValidationError as error:
        problem = "; ".join(
            f"{'.'.join(map(str, each['loc']))}: {each['msg'].lower()}" for each in error.errors()
        )
    except (ValueError, TypeError) as error:
        problem = str(error)
    raise ToolError(f"Wrong arguments for {tool}, so it was not run: {problem}. It takes: {', '.join(real)}.")


def _respell_paths(names: FileNames, arguments: Arguments, planned: Collection[str]) -> None:
    """A planned path and a file's new name stay as they are: the task may be to add or drop a space."""
    if "path" in arguments and arguments["path"] not in planned:
        arguments["path"] = names.respelled(arguments["path"])
    if "new_path" in arguments:
        folder, slash, name = arguments["new_path"].rpartition("/")
        arguments["new_path"] = names.respelled(folder) + slash + name


def _as_text(value: Any) -> str:
    """Some servers parse a text argument that looks like JSON."""
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)


def _restore_nulls(given: Arguments, arguments: Arguments, names: Collection[str], needed: list[str]) -> None:
    """Ollama makes the text `null` JSON's null. Where no text is needed, a null means "not given"."""
    if arguments.get("old_text") or arguments.get("new_text"):
        needed = [*needed, "old_text", "new_text"]
    for word, value in given.items():
        name = _our_name(word, names)
        if value is None and name and name in needed:
            arguments.setdefault(name, "null")


def _our_name(word: str, names: Collection[str]) -> str | None:
    own = [name for name in names if _bare(name) == _bare(word)]
    other = [name for name in names if _bare(word) in map(_bare, SPELLINGS.get(name, "").split())]
    return next(iter(own + other), None)


def _bare(name: str) -> str:
    return re.sub("[_-]", "", name.lower())


def _put(arguments: Arguments, name: str, value: Any) -> None:
    if arguments.setdefault(name, value) != value:
        raise ValueError(f"{name} is given twice, with two values")


def _limit(root: Path, arguments: Arguments, count: Any) -> None:
    if int(count) > 0:
        _put(arguments, "end_line", max(int(arguments.get("start_line", 1)), 1) + int(count) - 1)


def _line_range(root: Path, arguments: Arguments, lines: Any) -> None:
    first, last = map(int, re.findall(r"(?<!\d)-?\d+", str(lines)))
    _put(arguments, "start_line", first)
    _put(arguments, "end_line", last)


def _command(root: Path, arguments: Arguments, command: Any) -> None:
    match command:
        case ["bash" | "sh", "-c" | "-lc", str(script)] | [str(script)] | str(script):
            arguments["command"] = script
        case list() if not {"&&", "||", "|", ";", ">"} & set(command):
            arguments["command"] = system.join([str(word) for word in command])
        case _:
            raise ValueError("command should be one string")


def _cwd(root: Path, arguments: Arguments, name: Any) -> None:
    """The folder becomes part of the command, so that the rules judge it and the user sees it."""
    folder = confine(root, FileNames(root).respelled(str(name).strip() or "."))
    if not (root / folder).is_dir():
        raise ValueError(f"{folder} is no folder")
    if folder != "." and (command := arguments.get("command")):
        # After `cd x && a &`, what follows would run in the old folder.
        joint = "\n" if re.search(r"(?<![&>])&(?![&>])", command) else " && "
        arguments["command"] = f"cd {system.join(['./' * folder.startswith('-') + folder])}{joint}{command}"


def _background(root: Path, arguments: Arguments, is_wanted: Any) -> None:
    if TypeAdapter(bool).validate_python(is_wanted) and "command" in arguments:
        arguments["command"] = f"{arguments['command'].rstrip('& ')} &"


def _milliseconds(root: Path, arguments: Arguments, count: Any) -> None:
    _put(arguments, "timeout", float(count) / 1000)


def _edits(root: Path, arguments: Arguments, edits: Any) -> None:
    """Each edit may be spelt as another agent does, and some servers hand the list over as JSON text."""
    edits = json.loads(edits) if isinstance(edits, str) else edits
    edits = TypeAdapter(list[Arguments]).validate_python([edits] if isinstance(edits, dict) else edits)
    arguments["edits"] = [_edit(each) for each in edits]
    scopes = {each.pop("replace_all", arguments.get("replace_all", False)) for each in arguments["edits"]}
    if len(scopes) > 1:
        raise ValueError("replace_all holds for all the edits of a call, so make two calls")
    if scopes:
        arguments["replace_all"] = scopes.pop()


def _edit(given: Arguments) -> Arguments:
    edit: Arguments = {}
    names = ("old_text", "new_text", "replace_all")
    for word, value in given.items():
        name = _our_name(word, names)
        if name is None:
            raise ValueError(f"there is no {word[:60]} in an edit")
        if value is not None:
            _put(edit, name, value if name == "replace_all" else _as_text(value))
    _restore_nulls(given, edit, names, [])
    return edit


_CONVERSIONS: dict[str, dict[str, Callable[[Path, Arguments, Any], None]]] = {
    "read_file": {"line_range": _line_range, "limit": _limit},
    "replace_in_file": {"edits": _edits},
    "run_terminal_command": {
        "command": _command,
        "cwd": _cwd,
        "background": _background,
        "timeout_ms": _milliseconds,
    },
}
"""Arguments that are turned into the tool's own, in this order."""
