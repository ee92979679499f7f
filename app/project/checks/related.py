"""The test files most likely to exercise some source files."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path, PurePosixPath

from ..ignore import is_test_path, walk
from ..syntax import language_of
from .projects import read_text

MAX_TEST_FILES = 5_000
_AFFIX = re.compile(r"^test_|[._](test|tests|spec)$|Tests?$")
_RUNNABLE = re.compile(
    r"(^|/)(test[_-][^/]*|tests?\.\w+)$|([._](test|spec)|Tests?)\.\w+$|(^|/)(__)?tests?(__)?/.*\.([cm]?[jt]sx?|rs)$"
)
_PACKAGE_FILES = ("__init__", "index", "mod", "lib")


def related_tests(root: Path, paths: Iterable[str]) -> list[str]:
    """Test files among `paths`, then those named after one, then those that import one."""
    changed = list(paths)
    # A Go test belongs to its folder, whatever it is called.
    sources = [path for path in changed if not (_is_test_file(path) or path.endswith(".go"))]
    names = set(map(module_name, sources)) - {""}
    packages = {PurePosixPath(path).parent for path in changed if path.endswith(".go")}
    alternatives = "|".join(map(re.escape, names))
    imports = re.compile(rf"(?m)^.*\b(import|from|require|use)\b.*\b({alternatives})\b")
    ranked = {}
    for test in islice(test_files(root), MAX_TEST_FILES):
        file = PurePosixPath(test)
        if test in changed:
            ranked[test] = 0
        elif subject_of(test) in names or (file.suffix == ".go" and file.parent in packages):
            ranked[test] = 1
        elif names and _imports_any(read_text(root / test), names, imports):
            ranked[test] = 2
    return sorted(ranked, key=ranked.__getitem__)


def _imports_any(text: str, names: set[str], imports: re.Pattern[str]) -> bool:
    if not any(name in text for name in names):
        return False
    return any(imports.match(line[:500]) for line in text.splitlines()[:300])


def test_files(root: Path) -> Iterator[str]:
    return filter(_is_test_file, walk(root))


def _is_test_file(path: str) -> bool:
    return is_test_path(path) and language_of(path) is not None and _RUNNABLE.search(path) is not None


def subject_of(test: str) -> str:
    """The module that a test file is named after."""
    return _AFFIX.sub("", PurePosixPath(test).stem)


def module_name(path: str) -> str:
    file = PurePosixPath(path)
    return file.parent.name if file.stem in _PACKAGE_FILES else file.stem
