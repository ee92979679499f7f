"""Which functions a change touches."""

from ..syntax import definitions, language_of, without_comments
from ..workspace import FileChange


def changed_functions(change: FileChange) -> list[str]:
    if language_of(change.path) is None:
        return []
    old, new = (_functions(change.path, text) for text in change.parts)
    return [name.rpartition(".")[2] for name, code in new.items() if old.get(name) != code]


def _functions(path: str, text: str) -> dict[str, list[str]]:
    """The lines of code of each function."""
    lines = dict(enumerate(without_comments(path, text), 1))
    functions: dict[str, list[str]] = {}
    for each in sorted(definitions(path, text), key=lambda each: each.depth):
        if each.kind in ("function", "method") and each.start_line in lines:
            own = (lines.pop(row, "") for row in range(each.start_line, each.end_line + 1))
            functions.setdefault(each.name, []).extend(filter(None, own))
    return functions
