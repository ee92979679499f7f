"""Which test file a witness joins, and under what name."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path, PurePosixPath

from ...project.checks import related_tests, test_files
from ...project.checks.related import module_name
from ...project.syntax import language_of
from ...project.workspace import Workspace
from ...schemas.checks import Check
from .. import intent
from .examples import prose_of
from .javascript_scaffold import JavaScriptScaffold
from .python_scaffold import PythonScaffold
from .scaffold import Scaffold

_SCAFFOLDS: dict[str | None, type[Scaffold]] = {
    "python": PythonScaffold,
    "javascript": JavaScriptScaffold,
    "typescript": JavaScriptScaffold,
    "tsx": JavaScriptScaffold,
}
_NAME_WORDS = 5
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
    return kind(workspace, path, check, same, task, _title_words(task))


def is_same_language(one: str, other: str) -> bool:
    return _SCAFFOLDS.get(language_of(one)) is _SCAFFOLDS.get(language_of(other))


def _title_words(task: str) -> list[str]:
    """The first name in the task's code, and the first words of its prose."""
    names = [*intent.code_names_in(task)[:1], *intent.plain_names_in(prose_of(task))]
    words = (re.sub(r"[^a-z0-9_]", "", name.lower()).strip("_") for name in names)
    return list(dict.fromkeys(word[:20] for word in words if len(word) > 2))[:_NAME_WORDS] or ["task"]


def _shared_folders(one: str, other: str) -> int:
    return len(set(PurePosixPath(one).parents) & set(PurePosixPath(other).parents))
