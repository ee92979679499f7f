"""Make takes only a tab before a recipe's line, and models often write spaces there."""

import re
from collections.abc import Iterator

from .readings import Reading
from .text import Splice, spliced

_NAME = re.compile(r"(?i)(?:^|/)(?:gnu)?makefile(?:\.(?:am|in|inc|common|local))?$|\.(?:mk|make)$")
_RULE = re.compile(r"[^\s#=][^#=]*:(?!:*=)")
_GAP = re.compile(r"\s*(?:$|(?:ifn?eq|ifn?def|else|endif)\b)")
"""A blank line or a conditional. A recipe may go on after it."""
_STATEMENT = re.compile(
    r" +(?:[^\s=]+\s*[:+?!]*=|[^\s:]+\s*:|(?:-?include|(?:un)?export|override|vpath)\b"
    r"|\$[({](?:error|warning|info|eval|call|foreach|if)\s)"
)
_DEFINE = re.compile(r" *(?:(?:export|override) +)*define\s")
_NOTE = "Recipe lines were given the tab that make needs."


def with_recipe_tabs(path: str, before: str, reading: Reading) -> Reading:
    """Lines that the file had already stay as they are."""
    if not _NAME.search(path) or ".RECIPEPREFIX" in (after := spliced(before, reading.splices)):
        return reading
    lines, old = after.split("\n"), set(before.split("\n"))
    rows = [row for row in _spaced_recipe_rows(lines) if lines[row] not in old]
    if not rows:
        return reading
    for row in rows:
        lines[row] = f"\t{lines[row].lstrip()}"
    return Reading([Splice(0, len(before), "\n".join(lines))], f"{reading.note} {_NOTE}".strip())


def _spaced_recipe_rows(lines: list[str]) -> Iterator[int]:
    is_in_rule = is_in_define = follows_gap = False
    for row, line in enumerate(lines):
        is_continued = row > 0 and lines[row - 1].endswith("\\")
        if is_in_define or _DEFINE.match(line):
            is_in_rule, is_in_define = False, line.strip() != "endef"
        elif is_continued or line.lstrip().startswith("#"):
            continue
        elif line.startswith("\t") or _GAP.match(line):
            follows_gap = bool(_GAP.match(line))
        elif is_in_rule and line.startswith(" ") and not (follows_gap and _STATEMENT.match(line)):
            follows_gap = False
            yield row
        else:
            is_in_rule, follows_gap = bool(_RULE.match(line)), False
