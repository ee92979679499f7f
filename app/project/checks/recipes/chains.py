"""A test command taken apart, so that no linter in it can hide the tests."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from .steps import Step
from .tasks import steps_of
from .tools import runner_name, use_in

_NEEDLESS = re.compile(
    r"(python3? -m |uv )?pip3? install|uv sync|(npm|pnpm|yarn|bun|poetry|pdm|pipenv|cargo|go) (install|ci)\b"
    r"|go (get|mod download)|codecov|coveralls|(python3? -m )?coverage (report|combine|xml|html|erase)"
)
"""A check installs nothing and uploads nothing. The runner is taken out of `coverage run`."""


@dataclass
class Stage:
    """One run of a test runner, with the other steps around it."""

    tests: Step
    before: list[Step] = field(default_factory=list)
    after: list[Step] = field(default_factory=list)

    @property
    def steps(self) -> list[Step]:
        return [*self.before, self.tests, *self.after]

    def line(self) -> str:
        """A command for this stage alone, to run in the folder of its tests."""
        return " && ".join(
            f"({each.line()} || true)" if each.may_fail and each is not self.tests else each.line()
            for each in self.steps
        )


@dataclass
class Chain:
    stages: list[Stage]
    linters: list[Step]

    def is_divisible(self, root: Path) -> bool:
        """Whether each stage and each linter has one folder to run in, inside the workspace."""
        steps = [*self.linters, *(stage.tests for stage in self.stages)]
        stays = all(step.folder == stage.tests.folder for stage in self.stages for step in stage.steps)
        return bool(self.stages) and stays and all(step.folder.is_relative_to(root) for step in steps)


def read_chain(command: str, folder: Path) -> Chain:
    chain = Chain([], [])
    waiting: list[Step] = []
    for step in steps_of(command, Step(folder)):
        if _is_linter(step):
            chain.linters.append(step)
        elif not runner_name(step):
            waiting += [] if _NEEDLESS.match(step.call) else [step]
        elif not any(_is_same(step, stage.tests) for stage in chain.stages):
            chain.stages.append(Stage(step, waiting))
            waiting = []
    if chain.stages:
        chain.stages[-1].after = waiting
    elif waiting:
        chain.stages.append(Stage(waiting[-1], waiting[:-1]))
    return chain


def _is_linter(step: Step) -> bool:
    if use := use_in(step):
        return not use.builds
    return not runner_name(step) and any(re.search(r"(^|:)lint\b", task) for task in step.tasks)


def _is_same(one: Step, other: Step) -> bool:
    """Whether a step repeats another, as when a Makefile runs its tests for each version of Python."""
    return (one.folder, one.line()) == (other.folder, other.line())
