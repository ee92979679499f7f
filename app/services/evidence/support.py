"""Files that are part of the tests whatever their path: what the runner collects, and what tests read."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePosixPath

from ...core.secrets import is_source
from ...project.checks.projects import read_text
from ...project.checks.related import module_name, subject_of
from ...project.ignore import is_test_path, walk
from ...project.syntax import definitions
from ...project.workspace import FileChange
from .tampering import doctests_alone

_MOST_FILES = 5_000
_TELLING_NAME = re.compile(
    r"(?<![a-z])(test(s|ing|utils?|data|lib|helpers?)?|fixtures?|mocks?|fakes?|snap(shots?)?|golden|expected)(?![a-z])"
)
_FRAMEWORK = re.compile(
    r"""(?m)^\s*(import|from) (pytest|unittest)\b|["'](node:test|vitest|chai|@jest/\w+)["']"""
)


def support_files(root: Path, changes: Sequence[FileChange], tests: Collection[str]) -> list[str]:
    """The changed files that belong to these tests, beyond those with a test's path.

    A test reads the code under test too. So a file is support only if no other code refers to it.
    """
    files = {test.partition("::")[0] for test in tests}
    # A Rust file that holds unit tests is the code under test.
    project = _Project(root, changes, {path for path in files if not path.endswith(".rs")})
    return [
        change.path
        for change in changes
        if not is_test_path(change.path)
        and not doctests_alone(change, tests)
        and (change.path in project.collected or project.is_support(change))
    ]


class _Project:
    def __init__(self, root: Path, changes: Sequence[FileChange], collected: set[str]) -> None:
        self.root, self.collected = root, collected
        # As the run found them: a mention that it added itself proves nothing.
        self._old_texts = {change.path: change.before for change in changes if change.before is not None}

    @cached_property
    def _sources(self) -> list[str]:
        return list(islice(filter(is_source, walk(self.root)), _MOST_FILES))

    def is_support(self, change: FileChange) -> bool:
        path = change.path
        subjects = {subject_of(test) for test in (*self.collected, *filter(is_test_path, self._sources))}
        if is_source(path) and module_name(path) in subjects:
            return False
        is_telling = bool(_TELLING_NAME.search(path.lower()) or _FRAMEWORK.search(change.before or ""))
        readers = []
        for reader in self._readers(_full_mention(path) if is_telling else _any_mention(path), path):
            if not self._is_test_side(reader):
                return False
            readers.append(reader)
        if is_telling or not is_source(path):
            return is_telling or bool(readers)
        # Imported beside the module that its tests are named after.
        modules = set(map(module_name, self._sources))
        is_beside = all(subject_of(reader) in modules - {module_name(reader)} for reader in readers)
        return bool(readers) and is_beside and _reads_like_a_helper(change)

    def _is_test_side(self, path: str) -> bool:
        return path in self.collected or is_test_path(path) or bool(_TELLING_NAME.search(path.lower()))

    def _readers(self, mention: re.Pattern[str], path: str) -> Iterator[str]:
        for other in self._sources:
            text = self._old_texts.get(other) or read_text(self.root / other)
            if other != path and mention.search(text):
                yield other


def _reads_like_a_helper(change: FileChange) -> bool:
    """By its name, by asserting, or by holding only values."""
    if change.before is None:
        return False
    is_named = re.search(r"(?<![a-z])(helpers?|support)(?![a-z])", change.path.lower())
    return bool(is_named or re.search(r"\bassert\b", change.before)) or not definitions(
        change.path, change.before
    )


def _full_mention(path: str) -> re.Pattern[str]:
    """The file's whole name or, for code, its name after those of its telling folders."""
    file = PurePosixPath(path)
    if not is_source(path):
        return re.compile(rf"\b{re.escape(file.name)}\b")
    folders = [folder for folder in file.parts[:-1] if _TELLING_NAME.search(folder.lower())]
    if not folders:
        return _any_mention(path)
    return re.compile(rf"\b{re.escape(folders[-1])}\b[^\n]{{0,100}}\b{re.escape(module_name(path))}\b")


def _any_mention(path: str) -> re.Pattern[str]:
    file = PurePosixPath(path)
    if is_source(path):
        name = re.escape(module_name(path))
        return re.compile(
            rf"""(?m)\b(import|from|require|use|mod|include)\b[^\n]{{0,200}}\b{name}\b|^\s+{name},?$|\.{name}["'.]"""
        )
    words = "|".join(re.escape(word) for word in file.parts[:-1] or [file.name])
    return re.compile(
        rf"""\b{re.escape(file.name)}\b|["'/]({words})/|(/ |[jJ]oin\(.{{0,80}})["']({words})["']"""
    )
