"""Checks an answer's sources, and gives the lines of a file that it names without any."""

import re
from collections.abc import Sequence

from ..core.errors import ToolError
from ..project.workspace import Workspace

_CITATION = re.compile(
    r"(?<![\w/:.-])((?:[\w./-]|(?<=/)(?:\([\w.-]+\)|\[+[\w.-]+\]+))+\.[A-Za-z]\w*):(\d{1,7})\b"
)


def footnote(workspace: Workspace, answer: str, shown: Sequence[str]) -> str:
    """`shown` are the `path:start-end` places that the model was given, best first."""
    cited = {match[0]: _exists(workspace, match[1], int(match[2])) for match in _CITATION.finditer(answer)}
    lines = []
    named = [place for place in dict.fromkeys(shown) if _is_named(place.rpartition(":")[0], answer)]
    if named and not any(cited.values()):
        lines.append(f"Sources: {', '.join(named[:4])}")
    if invented := [place for place, real in cited.items() if not real]:
        lines.append(f"Not found in this project: {', '.join(invented)}")
    return "\n\n" + "\n".join(lines) if lines else ""


def _is_named(path: str, answer: str) -> bool:
    names = "|".join(map(re.escape, (path, path.rpartition("/")[2])))
    return bool(re.search(rf"(?<![\w/.-])({names})\b", answer))


def _exists(workspace: Workspace, path: str, line: int) -> bool:
    try:
        return 0 < line <= len(workspace.read_text(path).splitlines())
    except ToolError:
        return False
