"""The linters and type checkers that a project runs, each once and on the project's own paths."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ...schemas.checks import CheckKind
from ..shell.environment import has_program, project_environment, yarn_launcher
from .folders import Folder, Found
from .projects import python_settings, read_text
from .recipes.hooks import Hook
from .recipes.steps import Step
from .recipes.tasks import steps_of
from .recipes.tools import REWRITES_OR_WATCHES, Use, use_in

_MANAGERS = (("poetry",), ("pipenv",), ("pdm",))
_HOOK_SUFFIXES = {"python": (".py", ".pyi"), "node": (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx")}
"""The languages whose linters take files."""


def linters(folder: Folder, language: str) -> Found:
    if folder.usage.is_silent(language):
        lines = _configured(folder, language)
        uses = uses_in(step for line in lines for step in steps_of(line, Step(folder.path)))
    else:
        uses = _declared(folder, language)
    for use in uses:
        if _is_installed(use, folder) and (step := use.as_check()):
            yield from ((use.tool.kind, line) for line in _lines(use, step, folder))


def _is_installed(use: Use, folder: Folder) -> bool:
    step = _launched(use.step, folder.root)
    program, *subcommand = use.tool.name.split()
    if step.launcher[:1] in _MANAGERS:
        program = step.launcher[0]
    elif step.call.startswith("cargo"):
        program = f"cargo-{subcommand[0] if subcommand else 'fmt'}"
    elif "-m" not in step.words[: use.start]:
        program = step.words[0]
    return program == "go" or has_program(program, folder.root, folder.path)


def uses_in(steps: Iterable[Step]) -> Iterator[Use]:
    return (use for step in steps if (use := use_in(step)))


def chained_linter(step: Step, root: Path) -> tuple[CheckKind, str] | None:
    """The check that a lint step of the test command becomes."""
    use = use_in(step)
    check = use.as_check() if use else step.without(REWRITES_OR_WATCHES)
    if check is None or _rewrites(check) or check.call.startswith("echo"):
        return None
    return use.tool.kind if use else "lint", _launched(check, root).line()


def lint_task(folder: Folder, command: str) -> Found:
    """`make lint` or a `lint` script as a whole, if it runs no tool that we know, and only reports."""
    steps = steps_of(command, Step(folder.path))
    inner = [each for step in steps for each in (step, *step.inside)]
    if not any(uses_in(inner)) and not any(map(_rewrites, inner)):
        yield "lint", command


def _rewrites(step: Step) -> bool:
    """Whether a step may change files. pre-commit, tox and nox may, and they download their tools too."""
    return bool(
        re.search(rf"\s({REWRITES_OR_WATCHES}|-w|--in-place)\b|^(pre-commit|prek|tox|nox) ", step.command())
    )


def _launched(step: Step, root: Path) -> Step:
    """The step, with a launcher only if the project's tools cannot be found without one."""
    if step.launcher[:1] in _MANAGERS and project_environment(root, step.folder) is None:
        return step
    use = use_in(step)
    is_for_node = use.tool.language == "node" if use else bool(step.words)
    return replace(step, launcher=yarn_launcher(root, step.folder) if is_for_node else ())


def _lines(use: Use, step: Step, folder: Folder) -> list[str]:
    # A configuration that only refers to others checks nothing by itself.
    if use.is_compiler and re.search(r'"files"\s*:\s*\[\s*\]', read_text(use.places[0])):
        parts = sorted(use.places[0].parent.glob("tsconfig.*.json"))
        options = [("-p", os.path.relpath(part, folder.path)) for part in parts]
        steps = [replace(step, words=(step.words[0], "--noEmit", *each)) for each in options]
        return [_launched(each, folder.root).line() for each in steps]
    return [_launched(step, folder.root).line()]


def _declared(folder: Folder, language: str) -> Iterator[Use]:
    chosen: list[Use] = []
    for use, hook in folder.usage.uses:
        if use.tool.language != language or not use.as_check() or "lint-staged" in use.step.tasks:
            continue
        here = _on_hook_files(use, hook, folder) if hook else _seen_from(use, folder)
        if here and not any(map(here.overlaps, chosen)):
            chosen.append(here)
            yield here


def _seen_from(use: Use, folder: Folder) -> Use | None:
    """A tool that runs above the workspace is run on its part of the workspace."""
    if use.step.folder == folder.path:
        return use
    is_above = folder.path == folder.root and folder.path.is_relative_to(use.step.folder)
    if not is_above or use.is_compiler:
        return None
    inside = [
        os.path.relpath(place, folder.path) for place in use.places if place.is_relative_to(folder.path)
    ]
    paths = ["."] if any(map(folder.path.is_relative_to, use.places)) else inside
    return _with_paths(use, paths, folder)


def _with_paths(use: Use, paths: list[str], folder: Folder) -> Use | None:
    if not paths:
        return None
    if use.tool.language not in _HOOK_SUFFIXES:
        return replace(use, step=replace(use.step, folder=folder.path))
    words = [*use.step.words[: use.start], *(word for word in use.arguments if word not in use.paths), *paths]
    return replace(use, step=replace(use.step, words=tuple(words), folder=folder.path))


def _on_hook_files(use: Use, hook: Hook, folder: Folder) -> Use | None:
    suffixes = _HOOK_SUFFIXES.get(use.tool.language)
    if not (suffixes and hook.takes_files) or use.paths or use.is_compiler:
        return _seen_from(use, folder)
    if not folder.path.is_relative_to(use.step.folder):
        return None
    if use.tool.name == "mypy" and folder.path == use.step.folder:
        # A list of the other files would grow with each new one, and so be another check.
        words = (*use.step.words, *(f"--exclude={pattern}" for pattern in hook.excluded))
        use, hook = replace(use, step=replace(use.step, words=words)), replace(hook, excluded=())
    start = PurePosixPath(folder.path.relative_to(use.step.folder).as_posix())
    files = [PurePosixPath(path) for path in folder.files if path.endswith(suffixes)]
    given = {file for file in files if hook.is_given(str(start / file))}
    mixed = {place for file in files if file not in given for place in file.parents}
    widest = {
        next(place for place in (*reversed(file.parents), file) if place not in mixed) for file in given
    }
    return _with_paths(use, sorted(map(str, widest)), folder)


def _configured(folder: Folder, language: str) -> Iterator[str]:
    if language == "python":
        settings = python_settings(folder.path)
        if folder.has("ruff.toml", ".ruff.toml") or "[tool.ruff" in settings:
            yield "ruff check ."
        typing = settings + read_text(folder.path / "mypy.ini") + read_text(folder.path / ".mypy.ini")
        if re.search(r"\[(tool\.)?mypy\]", typing):
            names_files = re.search(r"mypy\]\n((?!\[).*\n)*?(files|packages|modules) *=", typing)
            yield "mypy" if names_files else "mypy ."
    if language == "node" and folder.has("eslint.config.*", ".eslintrc*"):
        yield "eslint ."
    if language == "node" and folder.has("tsconfig.json"):
        yield "tsc --noEmit"
    if language == "go" and folder.has("go.mod"):
        yield "go vet ./..."
