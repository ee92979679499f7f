"""The command that runs a project's tests, language by language."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TypeVar

from ..shell import system
from ..shell.environment import project_environment
from .folders import Folder
from .projects import package_scripts, python_settings, read_json, read_text
from .recipes.chains import read_chain
from .recipes.makefiles import just_rules, make_rules
from .recipes.steps import Step
from .recipes.tools import runner_name

Item = TypeVar("Item")

_PYTHON_TEST = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$")
_NODE_TEST = re.compile(r"(^|/)(test/.*|test-[^/]*|([^/]*[._-])?(test|spec))\.[cm]?[jt]sx?$")
_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_PYTEST_OPTION = re.compile(
    r"-[mkWpco]( ?\S+)|--(ignore(-glob)?|deselect|ds|import-mode|doctest-glob)[ =]\S+"
    r"|--doctest-\S+|--strict\S*"
)
"""Options that choose tests or judge them."""
_PYTEST_REPORTING = re.compile(
    r"--(cov[\w-]*|junit-?xml|basetemp|durations|tb|color|maxfail|numprocesses|dist|timeout)([ =](?!-)\S+)?"
    r"|-n ?\S+|-[vqxsl]+|-r\w+|--(verbose|quiet|showlocals|no-cov\S*)"
)
"""Options that change no result, and may need a plugin that only CI installs."""
_BUILD_OPTION = {
    "go": re.compile(r" (-tags[ =][\w,]+|-short)(?= |$)"),
    "cargo": re.compile(r" (--all-features|--features[ =][\w,/-]+)(?= |$)"),
}


def task_command(folder: Folder) -> str | None:
    """The target of a Makefile or justfile that runs the tests."""
    for program, rules in (("make", make_rules(folder.path)), ("just", just_rules(folder.path))):
        if target := next((name for name in ("test", "tests", "check") if name in rules.by_name), None):
            return f"{program} {target}"
    return None


def _plain_task(folder: Folder, *runners: str) -> str | None:
    """`task_command`, if we can read all of it, and it calls one of `runners`."""
    command = task_command(folder)
    stages = read_chain(command, folder.path).stages if command else []
    steps = [step for stage in stages for step in stage.steps]
    calls = [each.call for step in steps for each in (step, *step.inside)]
    is_plain = not any(re.match(r"(make|just|docker\S*|podman|tox|nox)\b", call) for call in calls)
    # A launcher that installs packages first would need the network.
    launchers = {step.launcher[0] for step in steps if step.launcher}
    is_plain &= launchers.isdisjoint({"uv", "uvx", "pipx"}) and all(map(folder.can_run, launchers))
    return command if is_plain and any(runner_name(stage.tests) in runners for stage in stages) else None


def _calls(folder: Folder, *runners: str) -> list[Step]:
    return [
        step for step in folder.usage.steps if step.folder == folder.path and runner_name(step) in runners
    ]


def python_tests(folder: Folder) -> str | None:
    if task := _plain_task(folder, "pytest", "unittest", "django"):
        return task
    settings = python_settings(folder.path)
    tests = [path for path in folder.files if _PYTHON_TEST.search(path)]
    if not (tests or folder.has("pytest.ini") or re.search(r"\[(tool[.:])?pytest", settings)):
        return None
    step = _declared_pytest(folder) or _declared_unittest(folder)
    step = step or Step(folder.path, _usual_python_tests(folder, tests, settings))
    return replace(step, launcher=_python_manager(folder)).line()


def _python_manager(folder: Folder) -> tuple[str, ...]:
    if project_environment(folder.root, folder.path) is None:
        for lock, manager in (("poetry.lock", "poetry"), ("Pipfile.lock", "pipenv")):
            if any((place / lock).exists() for place in folder.usage.places) and folder.can_run(manager):
                return (manager, "run")
    return ()


def _declared_pytest(folder: Folder) -> Step | None:
    """One run for all of the project's calls: on all of their paths, with the options that they share."""
    calls = [(step, parts) for step in _calls(folder, "pytest") if (parts := _pytest_arguments(step))]
    if not calls:
        return None
    options = _shared([options for _, (options, _) in calls])
    paths = [paths for _, (_, paths) in calls]
    every_path = dict.fromkeys(path.rstrip("/") for each in paths for path in each) if all(paths) else {}
    words = [word.replace("\0", " ") for option in options for word in option.split(" ")]
    variables = dict(_shared([list(step.variables.items()) for step, _ in calls]))
    return Step(folder.path, ("python", "-m", "pytest", *words, *every_path), variables=variables)


def _pytest_arguments(step: Step) -> tuple[list[str], list[str]] | None:
    """The options and paths of a pytest call. None for a special run, such as one of benchmarks."""
    start = next(index for index, word in enumerate(step.words) if re.search(r"py\.?test(\.exe)?$", word))
    rest = " ".join(word.replace(" ", "\0") for word in step.words[start + 1 :])
    options, paths = [], []
    while rest:
        match = _PYTEST_OPTION.match(rest) or _PYTEST_REPORTING.match(rest)
        argument = match[0] if match else rest.partition(" ")[0]
        if match and match.re is _PYTEST_OPTION and "UNKNOWN" not in argument:
            options.append(argument)
        elif not match and (step.folder / argument).exists():
            paths.append(argument)
        elif not match:
            return None
        rest = rest.removeprefix(argument).lstrip(" ")
    return options, paths


def _shared(lists: Sequence[list[Item]]) -> list[Item]:
    return [item for item in lists[0] if all(item in other for other in lists)]


def _declared_unittest(folder: Folder) -> Step | None:
    calls = [step for step in _calls(folder, "unittest", "django") if "UNKNOWN" not in step.call]
    if not calls:
        return None
    shortest = min(calls, key=lambda step: len(step.words)).without("-v|--verbose")
    return replace(shortest, words=("python", *shortest.words[1:]))


def _usual_python_tests(folder: Folder, tests: list[str], settings: str) -> tuple[str, ...]:
    sources = [read_text(folder.path / path) for path in tests[:50]]
    needs_pytest = "pytest" in settings or folder.has("pytest.ini", "conftest.py", "*/conftest.py")
    needs_pytest |= any(re.search(r"(?m)^(async )?def test|^(import|from) pytest", text) for text in sources)
    if not needs_pytest and folder.has("manage.py"):
        return ("python", "manage.py", "test")
    if needs_pytest or not any("unittest" in text for text in sources):
        return ("python", "-m", "pytest")
    top = PurePosixPath(min(tests, key=lambda path: path.count("/"))).parts[:-1]
    # Discovery enters only packages.
    start = ("discover", "-s", top[0]) if top and not folder.has(f"{top[0]}/__init__.py") else ()
    return ("python", "-m", "unittest", *start)


def node_tests(folder: Folder) -> str | None:
    scripts, manager = package_scripts(folder.path), package_manager(folder)
    for name in ("test", "test:unit"):
        command = f"{manager} test" if name == "test" and manager != "bun" else f"{manager} run {name}"
        is_real = name in scripts and "no test specified" not in scripts[name]
        if is_real and read_chain(command, folder.path).stages:
            return command
    runners = ("jest", "vitest", "mocha", "node", "bun")
    if task := _plain_task(folder, *runners):
        return task
    if calls := _calls(folder, *runners):
        return calls[0].line()
    for pattern, command in (
        ("vitest.config.*", "vitest run"),
        ("jest.config.*", "jest"),
        (".mocharc.*", "mocha"),
    ):
        if folder.has(pattern):
            return command
    for path in filter(_NODE_TEST.search, folder.files):
        if module := re.search(r"\b(node|bun):test", read_text(folder.path / path)):
            return "node --test" if module[1] == "node" else "bun test"
    return None


def package_manager(folder: Folder) -> str:
    for place in folder.usage.places:
        named = str(read_json(place / "package.json").get("packageManager")).partition("@")[0]
        for lock, manager in _LOCKS.items():
            if (manager == named or (place / lock).exists()) and folder.can_run(manager):
                return manager
    return "npm"


def go_tests(folder: Folder) -> str | None:
    if not folder.has("go.mod"):
        return None
    return _plain_task(folder, "go") or f"go test{_build_options(folder, 'go')} ./..."


def rust_tests(folder: Folder) -> str | None:
    if not folder.has("Cargo.toml"):
        return None
    workspace = " --workspace" if "[workspace]" in read_text(folder.path / "Cargo.toml") else ""
    return _plain_task(folder, "cargo") or f"cargo test{workspace}{_build_options(folder, 'cargo')}"


def _build_options(folder: Folder, runner: str) -> str:
    """The tags or features with which the project always runs its tests."""
    found = [_BUILD_OPTION[runner].findall(step.call) for step in _calls(folder, runner)]
    return "".join(f" {option}" for option in _shared(found)) if found else ""


def java_tests(folder: Folder) -> str | None:
    if folder.has("pom.xml"):
        return f"{system.project_script('mvnw') if folder.has('mvnw') else 'mvn'} test"
    if folder.has("build.gradle*", "settings.gradle*"):
        return f"{system.project_script('gradlew') if folder.has('gradlew') else 'gradle'} test"
    return None
