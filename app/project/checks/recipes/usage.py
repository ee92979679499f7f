"""Everything that a project says it runs."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ...shell.environment import places_around
from ..projects import package_scripts, read_text
from .ci import ci_files, ci_steps, script_steps
from .hooks import PRE_COMMIT, Hook, pre_commit_hooks, staged_steps
from .makefiles import just_rules, make_rules
from .steps import Step
from .tasks import expanded
from .tools import Use, use_in
from .tox import nox_steps, tox_steps

_ABOUT_CHECKS = re.compile(
    r"(?i)lint|check|type|format|fmt|style|pretti|test|fix|verify|vet|mypy|ruff|black|tsc"
)
_MAX_DEPTH = 4


@dataclass
class Usage:
    """Read from `folder`, and from those above it in its repository or package workspace."""

    root: Path
    folder: Path

    @cached_property
    def places(self) -> list[Path]:
        return places_around(self.root, self.folder)

    @cached_property
    def steps(self) -> list[Step]:
        """The nearest folder's come first, and what people run by hand comes before CI."""
        return [each for place in self.places for each in _plain(_entries(place))]

    @cached_property
    def uses(self) -> list[tuple[Use, Hook | None]]:
        hooks = [hook for place in self.places for hook in pre_commit_hooks(place)]
        calls: list[tuple[Step, Hook | None]] = [(step, None) for step in self.steps]
        calls += [(step, hook) for hook in hooks for step in _plain([hook.step])]
        return [(use, hook) for step, hook in calls if (use := use_in(step))]

    def is_silent(self, language: str) -> bool:
        """Whether only the tools' own configuration can tell what the project uses."""
        has_automation = any(ci_files(place) or (place / PRE_COMMIT).exists() for place in self.places)
        return not has_automation and not any(use.tool.language == language for use, _ in self.uses)


def _entries(folder: Path) -> Iterator[Step]:
    tasks: dict[tuple[str, ...], Iterable[str]] = {
        ("npm", "run"): package_scripts(folder),
        ("make",): make_rules(folder).by_name,
        ("just",): just_rules(folder).by_name,
    }
    for program, names in tasks.items():
        wanted = [name for name in names if _ABOUT_CHECKS.search(name) or name in ("build", "ci")]
        # `lint` comes before its variants, such as `lint:fix`.
        for name in sorted(wanted, key=lambda name: (name == "build", not name.isalpha())):
            yield Step(folder, (*program, name))
    for read in (tox_steps, nox_steps, ci_steps, staged_steps):
        yield from read(folder)


def _plain(steps: Iterable[Step], depth: int = 0) -> Iterator[Step]:
    """The plain commands among `steps`, in their conditions and loops, and in the scripts that they call."""
    for step in steps:
        for each in expanded(step) if not step.inside else [step]:
            if each.words:
                yield each
            if depth < _MAX_DEPTH:
                yield from _plain(each.inside or _in_shell_script(each), depth + 1)


def _in_shell_script(step: Step) -> list[Step]:
    words = step.words[1:] if step.call.startswith(("sh ", "bash ")) else step.words
    if not words or not re.fullmatch(r"(\./)?\w[\w/-]*(\.sh)?", words[0]):
        return []
    text = read_text(step.folder / words[0])
    is_script = words[0].endswith(".sh") or re.match(r"#!.*\b(ba)?sh\b", text)
    return script_steps(text, replace(step, tasks=(*step.tasks, words[0]))) if is_script else []
