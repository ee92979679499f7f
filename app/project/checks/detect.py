"""Finding a project's checks from its files. Nothing is run."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePosixPath

from ...core.settings import Settings
from ...schemas.checks import Check, CheckKind
from ..ignore import is_test_path, walk
from ..shell import system
from ..shell.environment import find_program, project_environment, up_to
from .projects import package_scripts, python_settings, read_text

MAX_FILES = 50_000
MAX_PROJECTS = 12
"""Folders of a monorepo that are checked when no path says which one matters."""
_PYTHON_TEST = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$")
_NODE_TEST = re.compile(r"(^|/)(test/.*|test-[^/]*|([^/]*[._-])?test)\.[cm]?js$")

Found = Iterator[tuple[CheckKind, str]]


@dataclass
class _Folder:
    root: Path
    path: Path

    @cached_property
    def name(self) -> str:
        return self.path.relative_to(self.root).as_posix()

    @cached_property
    def files(self) -> list[str]:
        prefix = "" if self.name == "." else f"{self.name}/"
        return [path.removeprefix(prefix) for path in islice(walk(self.root, self.name), MAX_FILES)]

    def has(self, *patterns: str) -> bool:
        return any(any(self.path.glob(pattern)) for pattern in patterns)

    def can_run(self, program: str) -> bool:
        return find_program(program, self.root, self.path) is not None


def _python(folder: _Folder) -> Found:
    settings = python_settings(folder.path)
    tests = [path for path in folder.files if _PYTHON_TEST.search(path)]
    if tests or folder.has("pytest.ini") or re.search(r"\[(tool[.:])?pytest", settings):
        yield "test", _python_tests(folder, tests, settings)
    if (folder.has("ruff.toml", ".ruff.toml") or "[tool.ruff" in settings) and folder.can_run("ruff"):
        yield "lint", "ruff check ."
    typing = settings + read_text(folder.path / "mypy.ini") + read_text(folder.path / ".mypy.ini")
    if re.search(r"\[(tool\.)?mypy\]", typing) and folder.can_run("mypy"):
        names_files = re.search(r"mypy\]\n((?!\[).*\n)*?(files|packages|modules) *=", typing)
        yield "type", "mypy" if names_files else "mypy ."


def _python_tests(folder: _Folder, tests: list[str], settings: str) -> str:
    environment = project_environment(folder.root, folder.path)
    prefix = ""
    for lock, manager in (("poetry.lock", "poetry"), ("Pipfile.lock", "pipenv")):
        if environment is None and folder.has(lock) and folder.can_run(manager):
            prefix = f"{manager} run "
    sources = [read_text(folder.path / path) for path in tests[:50]]
    needs_pytest = "pytest" in settings or folder.has("pytest.ini", "conftest.py", "*/conftest.py")
    needs_pytest |= any(re.search(r"(?m)^(async )?def test|^(import|from) pytest", text) for text in sources)
    if not needs_pytest and folder.has("manage.py"):
        return f"{prefix}python manage.py test"
    if needs_pytest or not any("unittest" in text for text in sources):
        return f"{prefix}python -m pytest"
    top = PurePosixPath(min(tests, key=lambda path: path.count("/"))).parts[:-1]
    # Discovery enters only packages.
    start = f" discover -s {system.join(top[:1])}" if top and not folder.has(f"{top[0]}/__init__.py") else ""
    return f"{prefix}python -m unittest{start}"


def _node(folder: _Folder) -> Found:
    script = package_scripts(folder.path).get("test", "")
    if script.strip() and "no test specified" not in script:
        yield "test", f"{_package_manager(folder)} test"
    elif folder.has("vitest.config.*", "jest.config.*"):
        yield "test", "vitest run" if folder.has("vitest.config.*") else "jest"
    elif any(
        "node:test" in read_text(folder.path / path) for path in filter(_NODE_TEST.search, folder.files)
    ):
        yield "test", "node --test"
    if folder.has("eslint.config.*", ".eslintrc*") and folder.can_run("eslint"):
        yield "lint", "eslint ."
    if folder.has("tsconfig.json") and folder.can_run("tsc"):
        # A configuration that only refers to others checks nothing by itself.
        is_solution = re.search(r'"files"\s*:\s*\[\s*\]', read_text(folder.path / "tsconfig.json"))
        parts = sorted(folder.path.glob("tsconfig.*.json")) if is_solution else []
        for options in [["-p", part.name] for part in parts] or [[]]:
            yield "type", system.join(["tsc", "--noEmit", *options])


def _package_manager(folder: _Folder) -> str:
    for lock, manager in (("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn")):
        locked = any((place / lock).exists() for place in up_to(folder.root, folder.path))
        if locked and folder.can_run(manager):
            return manager
    return "npm"


def _go(folder: _Folder) -> Found:
    if folder.has("go.mod"):
        yield "test", "go test ./..."
        yield "lint", "go vet ./..."


def _rust(folder: _Folder) -> Found:
    if folder.has("Cargo.toml"):
        is_workspace = "[workspace]" in read_text(folder.path / "Cargo.toml")
        yield "test", "cargo test --workspace" if is_workspace else "cargo test"


def _java(folder: _Folder) -> Found:
    if folder.has("pom.xml"):
        yield "test", f"{system.project_script('mvnw') if folder.has('mvnw') else 'mvn'} test"
    elif folder.has("build.gradle*", "settings.gradle*"):
        yield "test", f"{system.project_script('gradlew') if folder.has('gradlew') else 'gradle'} test"


def _make(folder: _Folder) -> Found:
    text = "\n".join(read_text(folder.path / name) for name in ("GNUmakefile", "Makefile", "makefile"))
    targets = {name for line in re.findall(r"(?m)^([\w -]+):(?!:?=)", text) for name in line.split()}
    if target := next((name for name in ("test", "tests", "check") if name in targets), None):
        yield "test", f"make {target}"
    if "lint" in targets:
        yield "lint", "make lint"


@dataclass(frozen=True)
class _Language:
    find: Callable[[_Folder], Found]
    markers: str
    """The names of the files that make a folder a project."""
    suffixes: str

    def project(self, root: Path, folder: Path) -> list[Check]:
        """The nearest project's checks. The kinds that it lacks come from the projects around it."""
        checks: list[Check] = []
        for place in up_to(root, folder):
            if place == root or self.is_project(place):
                if self.find is _java and place != root and self.is_project(place.parent):
                    continue  # A module builds only together with its siblings.
                here, known = _Folder(root, place), {check.kind for check in checks}
                checks += [
                    Check(kind=kind, command=command, folder=here.name)
                    for kind, command in self.find(here)
                    if kind not in known
                ]
        return checks

    def is_project(self, folder: Path) -> bool:
        return any((folder / name).is_file() for name in self.markers.split())


_LANGUAGES = (
    _Language(
        _python, "pyproject.toml setup.py setup.cfg pytest.ini tox.ini manage.py requirements.txt", ".py .pyi"
    ),
    _Language(_node, "package.json", ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte"),
    _Language(_go, "go.mod", ".go"),
    _Language(_rust, "Cargo.toml", ".rs"),
    _Language(
        _java, "pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts", ".java .kt"
    ),
)
_MAKE = _Language(_make, "GNUmakefile Makefile makefile", "")


def detect_checks(root: Path, settings: Settings, paths: Iterable[str] = ()) -> list[Check]:
    """The checks of the projects that hold `paths`, or of the whole workspace. Tests come first."""
    places = {((root / path).parent, PurePosixPath(path).suffix) for path in paths}
    found = [check for folder, suffix in sorted(places) for check in _checks_for(root, folder, suffix)]
    if not places:
        found = _checks_for(root, root, "")
        if not any(check.kind == "test" and not _covers_projects(root, check) for check in found):
            found = subproject_checks(root) or found
    if command := settings.test_command:
        others = [check for check in found if check.kind != "test"]
        found = [Check(kind="test", command=command, trusted=True), *others]
    return sorted(dict.fromkeys(found), key=lambda check: check.kind != "test")


def _checks_for(root: Path, folder: Path, suffix: str) -> list[Check]:
    own = [language for language in _LANGUAGES if suffix in language.suffixes.split()]
    checks = [check for language in own for check in language.project(root, folder)]
    if not any(check.kind == "test" for check in checks):
        # Such as a template, a data file, or C code that is tested from another language.
        others = [
            check
            for language in _LANGUAGES
            if language not in own
            for check in language.project(root, folder)
        ]
        depth = max((len(Path(check.folder).parts) for check in others), default=0)
        checks += [check for check in others if len(Path(check.folder).parts) == depth]
    kinds = {check.kind for check in checks}
    return checks + [check for check in _MAKE.project(root, folder) if check.kind not in kinds]


def _covers_projects(root: Path, check: Check) -> bool:
    """Whether Python tests were found only by looking down from a root that is no project itself."""
    return (
        check.command.startswith("python")
        and not _LANGUAGES[0].is_project(root)
        and not any(root.glob("*.py"))
    )


def pinned(root: Path, check: Check) -> Check:
    """With its present virtual environment, so that one which a command makes does not take its place."""
    environment = project_environment(root, root / check.folder)
    return check.model_copy(
        update={"environment": environment.relative_to(root).as_posix() if environment else ""}
    )


def is_project(folder: Path) -> bool:
    return any(language.is_project(folder) for language in _LANGUAGES)


def subproject_checks(root: Path) -> list[Check]:
    checks: dict[Check, None] = {}
    for path in _Folder(root, root).files:
        folder, _, name = path.rpartition("/")
        for language in _LANGUAGES:
            if folder and name in language.markers.split() and not is_test_path(path):
                checks |= dict.fromkeys(language.project(root, root / folder))
        if len({check.folder for check in checks}) >= MAX_PROJECTS:
            break
    return list(checks)
