"""Checks an answer's sources, and gives the lines of a file that it names without any."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import PurePosixPath

from ..core.errors import ToolError
from ..core.unspaced import UNSPACED
from ..project.file_names import FileNames
from ..project.ignore import walk
from ..project.syntax.languages import language_of
from ..project.workspace import Workspace

_MOST_FILES = 5000
_CITATION = re.compile(
    r"(?<![\w/:.-])((?:[\w./-]|(?<=/)(?:\([\w.-]+\)|\[+[\w.-]+\]+))+\.[A-Za-z]\w*):\d{1,7}(?![0-9A-Za-z_])"
)
_LEADING_PROSE = re.compile(rf"^[^/]*[{UNSPACED}](?=[A-Za-z])")


def footnote(workspace: Workspace, answer: str, shown: Sequence[str]) -> str:
    """`shown` are the `path:start-end` places that the model was given, best first."""
    cited = _citations(workspace, answer)
    lines = []
    named = [place for place in dict.fromkeys(shown) if _is_named(place.rpartition(":")[0], answer)]
    if named and not any(cited.values()):
        lines.append(f"Sources: {', '.join(named[:4])}")
    if invented := [place for place, real in cited.items() if not real and _is_a_file(workspace, place)]:
        lines.append(f"Not found in this project: {', '.join(invented)}")
    return "\n\n" + "\n".join(lines) if lines else ""


def _citations(workspace: Workspace, answer: str) -> dict[str, bool]:
    """Each `path:line` of the answer, and whether the project has that line."""
    cited, rest, done = {}, [], 0
    for each in FileNames(workspace.root).mentions(answer):
        if each.start:
            is_real = any(_exists(workspace, path, int(each.start)) for path in each.paths)
            cited[f"{each.paths[0]}:{each.start}"] = is_real
            rest.append(answer[done : each.span[0]])
            done = each.span[1]
    unknown = _CITATION.finditer(" ".join([*rest, answer[done:]]))
    return cited | {_LEADING_PROSE.sub("", match[0]): False for match in unknown}


def _is_a_file(workspace: Workspace, place: str) -> bool:
    """A host and port, such as `db.local:5432`, has the same shape as a file and line."""
    path = place.rpartition(":")[0]
    if "/" in path or language_of(path):
        return True
    suffix = PurePosixPath(path).suffix
    return any(each.endswith(suffix) for each in islice(walk(workspace.root), _MOST_FILES))


def _is_named(path: str, answer: str) -> bool:
    names = "|".join(map(re.escape, (path, path.rpartition("/")[2])))
    return bool(re.search(rf"(?<![\w/.-])({names})\b", answer, re.ASCII))


def _exists(workspace: Workspace, path: str, line: int) -> bool:
    try:
        return 0 < line <= len(workspace.read_text(path).splitlines())
    except ToolError:
        return False
