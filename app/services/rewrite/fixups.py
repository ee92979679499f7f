"""Puts right what a model's rewrite forgets: the comments that it dropped, and imports that it needs."""

import collections
import sys
import typing
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from ...project.syntax import language_of, unbound_names, without_comments
from ...project.workspace import FileChange, with_imports
from ..evidence import copies_in
from .code_blocks import docstring_rows

_HOMES = {
    **dict.fromkeys(typing.__all__, "typing"),
    **dict.fromkeys(collections.__all__, "collections"),
    **dict.fromkeys(("ABC", "abstractmethod"), "abc"),
    "dataclass": "dataclasses",
    "Enum": "enum",
    "Path": "pathlib",
}
_UNLIKELY_MODULES = {"this", "antigravity", "code", "token", "keyword", "queue", "array", "select", "stat"}
"""An undefined name like these is more likely a variable that was never set."""


class _Line(NamedTuple):
    above: list[str]
    """The comments and blank lines before it."""
    code: str
    whole: str


def with_old_comments(path: str, old: str, new: str) -> str:
    """A repaired function, with the comments, docstring and blank lines that it had."""
    before, after = _lines(path, old), _lines(path, with_old_docstring(path, old, new))
    matcher = SequenceMatcher(None, [each.code for each in before], [each.code for each in after], False)
    result: list[str] = []
    for kind, first, end, new_first, new_end in matcher.get_opcodes():
        gone, come = before[first:end], after[new_first:new_end]
        if kind == "equal":
            come = gone
        elif len(gone) == len(come):
            come = [_commented(line, like) for line, like in zip(come, gone, strict=True)]
        elif gone and come:
            come[0] = come[0]._replace(above=[row for line in gone for row in line.above if row.strip()])
        result += [row for line in come for row in (*line.above, line.whole)]
    return "\n".join(result) + "\n"


def missing_imports(path: str, before: str, after: str) -> list[str]:
    """Statements that import the standard library's names which `after` newly uses without defining."""
    names = sorted(unbound_names(path, after) - unbound_names(path, before))
    found = [standard_import(name, after) for name in names]
    return sorted(filter(None, found), key=lambda line: line.startswith("from"))


def standard_import(name: str, code: str) -> str:
    """Empty if the standard library has nothing that `code` is likely to mean by the name."""
    if name in _HOMES:
        return f"from {_HOMES[name]} import {name}"
    is_module = name in sys.stdlib_module_names - _UNLIKELY_MODULES and f"{name}." in code
    return f"import {name}" if is_module else ""


def importing_copies(path: str, before: str, after: str, changes: Sequence[FileChange]) -> str:
    """A Python test file that imports the changed code which the model copied into it."""
    if language_of(path) != "python":
        return after
    copies = list(copies_in(path, before, after, changes))
    for definition, _ in reversed(copies):
        rows = after.split("\n")
        below = "\n".join(rows[definition.end_line :]).lstrip("\n")
        after = "\n".join([*rows[: definition.start_line - 1], below])
    return with_imports(path, after, [f"from {_module(home)} import {each.name}" for each, home in copies])


def _module(path: str) -> str:
    return path.removeprefix("src/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def _lines(path: str, text: str) -> list[_Line]:
    lines: list[_Line] = []
    above: list[str] = []
    for code, whole in zip(without_comments(path, text), text.split("\n"), strict=True):
        if code:
            lines.append(_Line(above, code, whole))
            above = []
        else:
            above.append(whole)
    return lines


def _commented(line: _Line, like: _Line) -> _Line:
    if not line.whole.startswith(line.code) or not like.whole.startswith(like.code):
        return line._replace(above=like.above)
    return _Line(like.above, line.code, line.code + like.whole.removeprefix(like.code))


def with_old_docstring(path: str, old: str, new: str) -> str:
    kept, given = docstring_rows(path, old), docstring_rows(path, new)
    if not kept or given is None:
        return new
    rows = new.split("\n")
    rows[given.start : given.stop] = old.split("\n")[kept.start : kept.stop]
    return "\n".join(rows)
