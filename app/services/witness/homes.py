"""Which test file a witness joins."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path, PurePosixPath

from ...project.checks import related_tests, test_files
from ...project.checks.related import module_name
from ...project.syntax import language_of
from ...project.workspace import Workspace
from ...schemas.checks import Check
from .javascript_scaffold import JavaScriptScaffold
from .python_scaffold import PythonScaffold
from .scaffold import Scaffold

_SCAFFOLDS: dict[str | None, type[Scaffold]] = {
    "python": PythonScaffold,
    "javascript": JavaScriptScaffold,
    "typescript": JavaScriptScaffold,
    "tsx": JavaScriptScaffold,
}
_MOST_FILES = 200


def home_for(root: Path, source: str) -> str:
    """The tests of that source file. Empty if the project has none in a language that we can write."""
    kind = _SCAFFOLDS.get(language_of(source))
    if kind is None:
        return ""
    related = [path for path in related_tests(root, [source]) if is_same_language(path, source)]
    if related:
        return related[0]
    others = [path for path in islice(test_files(root), _MOST_FILES) if is_same_language(path, source)]
    if not others:
        return ""
    nearest = max(others, key=lambda path: (_shared_folders(path, source), -path.count("/")))
    if kind is JavaScriptScaffold:
        return nearest
    file = PurePosixPath(nearest)
    pattern = "{}_test.py" if file.stem.endswith("_test") else "test_{}.py"
    return str(file.with_name(pattern.format(module_name(source))))


def scaffold_for(
    workspace: Workspace, path: str, check: Check, sources: Sequence[str], task: str
) -> Scaffold:
    kind = _SCAFFOLDS[language_of(path)]
    same = [source for source in sources if is_same_language(source, path)]
    return kind(workspace, path, check, same, task)


def is_same_language(one: str, other: str) -> bool:
    return _SCAFFOLDS.get(language_of(one)) is _SCAFFOLDS.get(language_of(other))


def _shared_folders(one: str, other: str) -> int:
    return len(set(PurePosixPath(one).parents) & set(PurePosixPath(other).parents))
