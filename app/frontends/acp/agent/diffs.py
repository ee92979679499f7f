"""Our events carry unified diffs. An editor wants the file's text before and after."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from acp.schema import FileEditToolCallContent

from ....core.errors import ToolError
from ....core.secrets import hide
from ....project.ignore import is_secret
from ....project.workspace.diffs import split_lines, unified_diff
from ....project.workspace.text import decode

_HUNK = re.compile(r"@@ -(\d+),(\d+) \+(\d+),(\d+) @@")
_OLD, _NEW = 0, 1
_MARKS = (" -", " +")


@dataclass
class _Hunk:
    starts: tuple[int, int]
    """On each side, the number of lines above it."""
    sides: tuple[list[str], list[str]] = field(default_factory=lambda: ([], []))


@dataclass
class _Patch:
    path: str
    is_new: bool
    hunks: list[_Hunk] = field(default_factory=list)


def edits(root: Path, diff: str) -> list[FileEditToolCallContent]:
    """Whole files where the one on disk is either side of the diff, or else only the changed stretches."""
    return [
        FileEditToolCallContent(path=str(root / patch.path), old_text=old, new_text=new)
        for patch in _patches(diff)
        for old, new in _texts(root, patch)
    ]


def _texts(root: Path, patch: _Patch) -> list[tuple[str | None, str]]:
    stretches = [("".join(hunk.sides[_OLD]), "".join(hunk.sides[_NEW])) for hunk in patch.hunks]
    if patch.is_new:
        return [(None, "".join(new for _, new in stretches))]
    if is_secret(patch.path):
        return [*stretches]
    try:
        text = hide(decode(root, patch.path, (root / patch.path).read_bytes()).text, patch.path)
    except (OSError, ToolError):
        text = ""
    for old, new in ((text, _other_side(text, patch, _OLD)), (_other_side(text, patch, _NEW), text)):
        if next(_patches(unified_diff(patch.path, old, new))).hunks == patch.hunks:
            return [(old, new)]
    return [*stretches]


def _other_side(text: str, patch: _Patch, side: int) -> str:
    lines = split_lines(text)
    for hunk in reversed(patch.hunks):
        start = hunk.starts[side]
        lines[start : start + len(hunk.sides[side])] = hunk.sides[1 - side]
    return "".join(lines)


def _patches(diff: str) -> Iterator[_Patch]:
    """A hunk is read by its counts, since a changed line can look like a header."""
    lines = split_lines(diff)[::-1]
    while lines:
        if (old := lines.pop()).startswith("--- ") and lines:
            new, is_new = lines.pop(), old == "--- /dev/null\n"
            patch = _Patch((new if is_new else old)[len("--- a/") : -1], is_new)
            while lines and (header := _HUNK.match(lines[-1])):
                lines.pop()
                patch.hunks.append(_hunk(lines, *map(int, header.groups())))
            yield patch


def _hunk(lines: list[str], old_start: int, old_count: int, new_start: int, new_count: int) -> _Hunk:
    hunk = _Hunk((old_start - bool(old_count), new_start - bool(new_count)))
    while lines and len(hunk.sides[_OLD]) + len(hunk.sides[_NEW]) < old_count + new_count:
        line = lines.pop()
        if lines and lines[-1].startswith("\\"):
            lines.pop()
            line = line[:-1]
        for side, marks in zip(hunk.sides, _MARKS, strict=True):
            if line[0] in marks:
                side.append(line[1:])
    return hunk
