"""What a Python test run is to look out for, to show that it ran a change."""

from collections.abc import Sequence

from ..ignore import is_test_path
from ..syntax import definitions, language_of, without_comments
from ..workspace import FileChange

_MODULE = "<module>"


def changed_code(changes: Sequence[FileChange]) -> dict[str, list[str]]:
    """Each changed file that a Python test could load or read, with its changed functions."""
    sources = [change for change in changes if not is_test_path(change.path) and _is_visible(change)]
    return {each.path: _changed_names(each.path, each.before or "", each.after or "") for each in sources}


def changed_functions(change: FileChange) -> list[str]:
    names = _changed_names(change.path, change.before or "", change.after or "")
    return [name for name in names if name != _MODULE]


def can_be_watched(changes: Sequence[FileChange]) -> bool:
    return all(_is_visible(change) for change in changes if not is_test_path(change.path))


def _is_visible(change: FileChange) -> bool:
    return change.after is not None and language_of(change.path) in ("python", None)


def _changed_names(path: str, before: str, after: str) -> list[str]:
    if language_of(path) is None:
        return []
    (old, old_rest), (new, new_rest) = _parts(path, before), _parts(path, after)
    names = [name.rpartition(".")[2] for name, code in new.items() if old.get(name) != code]
    # Loading the module tries a constant, an import, or the lack of a function.
    return [_MODULE] if not names and (old_rest != new_rest or old.keys() != new.keys()) else names


def _parts(path: str, text: str) -> tuple[dict[str, list[str]], list[str]]:
    """The lines of code of each function, and those outside all functions."""
    lines = dict(enumerate(without_comments(path, text), 1))
    functions: dict[str, list[str]] = {}
    for each in sorted(definitions(path, text), key=lambda each: each.depth):
        if each.kind in ("function", "method") and each.start_line in lines:
            own = (lines.pop(row, "") for row in range(each.start_line, each.end_line + 1))
            functions.setdefault(each.name, []).extend(filter(None, own))
    return functions, list(filter(None, lines.values()))
