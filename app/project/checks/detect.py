"""Finding a project's checks from its files. Nothing is run."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path, PurePosixPath

from ...core.settings import Settings
from ...schemas.checks import Check
from ..ignore import is_test_path
from ..shell.environment import project_environment, up_to
from . import suites
from .folders import Folder, Found
from .lint_checks import chained_linter, lint_task, linters, uses_in
from .projects import package_scripts
from .recipes.chains import read_chain
from .recipes.makefiles import JUSTFILES, MAKEFILES, make_rules
from .recipes.steps import Step
from .recipes.tasks import steps_of

MAX_PROJECTS = 12
"""Folders of a monorepo that are checked when no path says which one matters."""

FolderAt = Callable[[Path], Folder]
"""Gives the same `Folder` for the same path, so that its files are read once."""


@dataclass(frozen=True)
class _Language:
    name: str
    tests: Callable[[Folder], str | None]
    markers: str
    """The names of the files that make a folder a project."""
    suffixes: str

    def project(self, start: Folder, folder_at: FolderAt) -> list[Check]:
        """The nearest project's checks. The kinds that it lacks come from the projects around it."""
        checks: list[Check] = []
        for place in up_to(start.root, start.path):
            if place == start.root or self.is_project(place):
                if self.name == "java" and place != start.root and self.is_project(place.parent):
                    continue  # A module builds only together with its siblings.
                here, known = folder_at(place), {check.kind for check in checks}
                checks += [
                    Check(kind=kind, command=command, folder=here.name)
                    for kind, command in self._find(here)
                    if kind not in known
                ]
        return checks

    def _find(self, folder: Folder) -> Found:
        if command := self.tests(folder):
            yield "test", command
        yield from linters(folder, self.name)
        if self.name == "node" and "lint" in package_scripts(folder.path):
            yield from lint_task(folder, f"{suites.package_manager(folder)} run lint")
        if self.name == "make" and "lint" in make_rules(folder.path).by_name:
            yield from lint_task(folder, "make lint")

    def is_project(self, folder: Path) -> bool:
        return any((folder / name).is_file() for name in self.markers.split())


_PYTHON_MARKERS = "pyproject.toml setup.py setup.cfg pytest.ini tox.ini manage.py requirements.txt"
_JAVA_MARKERS = "pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts"
_LANGUAGES = (
    _Language("python", suites.python_tests, _PYTHON_MARKERS, ".py .pyi"),
    _Language(
        "node", suites.node_tests, "package.json", ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte"
    ),
    _Language("go", suites.go_tests, "go.mod", ".go"),
    _Language("rust", suites.rust_tests, "Cargo.toml", ".rs"),
    _Language("java", suites.java_tests, _JAVA_MARKERS, ".java .kt"),
)
_MAKE = _Language("make", suites.task_command, " ".join(MAKEFILES + JUSTFILES), "")


def detect_checks(root: Path, settings: Settings, paths: Iterable[str] = ()) -> list[Check]:
    """The checks of the projects that hold `paths`, or of the whole workspace. Tests come first."""
    folder_at = cache(partial(Folder, root))
    places = sorted({((root / path).parent, PurePosixPath(path).suffix) for path in paths})
    found = [
        check for folder, suffix in places for check in _checks_for(folder_at(folder), suffix, folder_at)
    ]
    if not places:
        found = _checks_for(folder_at(root), "", folder_at)
        if not any(check.kind == "test" and not _covers_projects(root, check) for check in found):
            found = _subproject_checks(root, folder_at) or found
    if command := settings.test_command:
        others = [check for check in found if check.kind != "test"]
        found = [Check(kind="test", command=command, trusted=True), *others]
    return _each_once(root, found)


def _checks_for(folder: Folder, suffix: str, folder_at: FolderAt) -> list[Check]:
    own = [language for language in _LANGUAGES if suffix in language.suffixes.split()]
    checks = [check for language in own for check in language.project(folder, folder_at)]
    if not any(check.kind == "test" for check in checks):
        # Such as a template, a data file, or C code that is tested from another language.
        others = [
            check
            for language in _LANGUAGES
            if language not in own
            for check in language.project(folder, folder_at)
        ]
        depth = max((len(Path(check.folder).parts) for check in others), default=0)
        checks += [check for check in others if len(Path(check.folder).parts) == depth]
    kinds = {check.kind for check in checks}
    return checks + [check for check in _MAKE.project(folder, folder_at) if check.kind not in kinds]


def _each_once(root: Path, found: list[Check]) -> list[Check]:
    """Test commands are taken apart, and a tool that they run is not run again."""
    tests = [check for check in dict.fromkeys(found) if check.kind == "test"]
    checks = [part for check in tests for part in _parts(root, check)]
    in_tests = [step for check in tests for step in _steps(root, check)]
    in_use = list(uses_in(each for step in in_tests for each in (step, *step.inside)))
    for check in found:
        steps = _steps(root, check) if check.kind != "test" else []
        uses = list(uses_in(steps))
        is_chained = {step.command() for step in steps} <= {step.command() for step in in_tests}
        if (uses or not is_chained) and not any(use.overlaps(other) for use in uses for other in in_use):
            checks.append(check)
            in_use += uses
    return sorted(dict.fromkeys(checks), key=lambda check: check.kind != "test")


def _steps(root: Path, check: Check) -> list[Step]:
    return steps_of(check.command, Step(root / check.folder))


def _parts(root: Path, check: Check) -> Iterator[Check]:
    """A check for each test runner and each linter in a test command."""

    def part(step: Step, **changes: str) -> Check:
        return check.model_copy(update={"folder": step.folder.relative_to(root).as_posix(), **changes})

    chain = read_chain(check.command, root / check.folder)
    if not chain.is_divisible(root):
        yield check
        return
    if len(chain.stages) == 1 and chain.stages[0].tests.folder == root / check.folder:
        yield check
    else:
        yield from (part(stage.tests, command=stage.line()) for stage in chain.stages)
    for step in chain.linters:
        if linter := chained_linter(step, root):
            yield part(step, kind=linter[0], command=linter[1])


def _covers_projects(root: Path, check: Check) -> bool:
    """Whether Python tests were found only by looking down from a root that is no project itself."""
    return (
        check.command.startswith("python")
        and not _LANGUAGES[0].is_project(root)
        and not any(root.glob("*.py"))
    )


def pinned(root: Path, check: Check) -> Check:
    """The check, fixed to today's virtual environment, so that one which a command makes is not used."""
    environment = project_environment(root, root / check.folder)
    place = Path(os.path.relpath(environment, root)).as_posix() if environment else ""
    return check.model_copy(update={"environment": place})


def is_project(folder: Path) -> bool:
    return any(language.is_project(folder) for language in _LANGUAGES)


def subproject_checks(root: Path) -> list[Check]:
    return _each_once(root, _subproject_checks(root, cache(partial(Folder, root))))


def _subproject_checks(root: Path, folder_at: FolderAt) -> list[Check]:
    checks: dict[Check, None] = {}
    for path in folder_at(root).files:
        folder, _, name = path.rpartition("/")
        for language in _LANGUAGES:
            if folder and name in language.markers.split() and not is_test_path(path):
                checks |= dict.fromkeys(language.project(folder_at(root / folder), folder_at))
        if len({check.folder for check in checks}) >= MAX_PROJECTS:
            break
    return list(checks)
