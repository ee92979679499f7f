"""The lines of a function that a model can be asked to write again, one at a time."""

import re
from typing import NamedTuple

from ...project.syntax import without_comments
from .code_blocks import docstring_rows

_OPENING = re.compile(
    r"""\s*(?:
        for\b.*?\ (?:in|of)\b
      | (?:\}\ )?(?:else\ if|elif|if|while|for|return|yield|raise|throw)\b
      | [\w.,\[\]:*\ -]*?[\w\]](?=\ (?:[-+*/%|&^:]|//|<<|>>)?=\ )
      | [A-Za-z_][\w.]*(?=\()
    )""",
    re.VERBOSE,
)


class Statement(NamedTuple):
    row: int
    """Counted from 0, in the function."""
    opening: str
    """Its keyword, its target or what it calls. A model that starts from this writes a line that fits."""


def statements(path: str, code: str) -> list[Statement]:
    """Those of a function's body that stand on one line."""
    docstring = docstring_rows(path, code)
    first = docstring.stop if docstring is not None else 1
    found = []
    for row, line in enumerate(without_comments(path, code)):
        opening = _OPENING.match(line) if row >= first and _is_closed(line) else None
        if opening and line[opening.end() :].strip(" :;{"):
            found.append(Statement(row, opening[0]))
    return found


def _is_closed(line: str) -> bool:
    bare = re.sub(r"""(["'])(?:\\.|(?!\1).)*\1""", "", line)
    return all(bare.count(left) == bare.count(right) for left, right in ("()", "[]")) and line[-1:] != "\\"
