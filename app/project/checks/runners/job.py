"""What a test runner's adapter is given, and what it hands back."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ....core.settings import Settings
from ....schemas.checks import Check, Outcome
from ...shell import CommandResult, run_command, system
from ...shell.network import Access
from ..limits import Limits
from ..recipes.chains import Stage, read_chain
from ..recipes.tools import runner_name
from ..traces import Locator

_RANK = {"skipped": 0, "passed": 1, "failed": 2, "error": 2}


class CannotRun(Exception):
    """The check cannot be started. The message names the cause."""


@dataclass
class Job:
    check: Check
    root: Path
    settings: Settings
    scratch: Path
    """An empty folder, writable in the sandbox, that is removed afterwards."""
    words: list[str]
    """The command's arguments; empty if it needs a shell."""
    variables: dict[str, str]
    only: Sequence[str]
    limits: Limits
    tracer: Sequence[str]
    access: Access
    narrowed: bool = False

    def __post_init__(self) -> None:
        self.folder = self.root / self.check.folder
        self.locator = Locator(self.root, self.check.folder)

    @cached_property
    def stage(self) -> Stage | None:
        """The test command as steps, without its linters. None if it has to run as it stands."""
        chain = read_chain(self.check.command, self.folder)
        if len(chain.stages) != 1 or not chain.is_divisible(self.root):
            return None
        stage = chain.stages[0]
        gains = runner_name(stage.tests) or chain.linters
        return stage if gains and stage.tests.folder == self.folder else None

    def drop_options(self, valued: str, flags: str = "(?!)") -> None:
        """Removes the options that match these patterns. One that matches `valued` takes its value along."""
        line = "\0".join(self.words)
        self.words = re.sub(rf"\0({valued})[=\0][^\0]*|\0({flags})(?=\0|$)", "", line).split("\0")

    def command(self, *more: str) -> str:
        return system.join([*self.words, *more])

    def run(self, command: str, **options: Any) -> CommandResult:
        """Runs in the check's folder, environment and sandbox. `options` are those of `run_command`."""
        options |= {
            "check": self.check.label(),
            "folder": self.check.folder,
            "sandbox": self.check.sandbox,
            "environment": self.check.environment,
            "tracer": self.tracer,
            "access": self.access,
        }
        return run_command(command, self.root, self.settings, **options)

    def select(self, *, with_names: bool = False) -> list[str]:
        """The files that `only` names, from the check's folder. With none, every test runs."""
        chosen = []
        for test in self.only:
            path, separator, name = test.partition("::")
            file = self.root / path
            if file.is_relative_to(self.folder) and file.is_file():
                suffix = separator + name if with_names else ""
                chosen.append(f"./{file.relative_to(self.folder).as_posix()}{suffix}")
        self.narrowed = bool(chosen)
        return list(dict.fromkeys(chosen))

    def names_paths(self, start: int) -> bool:
        """Whether the command itself picks test files, in which case it is run as it stands."""
        arguments = (word.partition("::")[0] for word in self.words[start:] if not word.startswith("-"))
        return any("*" in word or os.path.lexists(self.folder / word) for word in arguments if word)


@dataclass
class Report:
    tests: dict[str, Outcome] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    finished: bool = True
    """False if the runner went away before its last test."""
    itemised: bool = True
    hung_seconds: float = 0
    timed_out: bool = False
    copies: dict[str, str] = field(default_factory=dict)

    def add(self, test: str, outcome: Outcome, message: str = "") -> None:
        """Of several results for one id, the first failure stands."""
        if test not in self.tests or _RANK[outcome] > _RANK[self.tests[test]]:
            self.tests[test] = outcome
            if outcome in ("failed", "error"):
                self.failures[test] = message

    def unique(self, test: str) -> str:
        """An id for a test whose name another may share."""
        names = (f"{test} ({number})" for number in range(2, len(self.tests) + 3))
        return test if test not in self.tests else next(name for name in names if name not in self.tests)


@dataclass(frozen=True)
class Runner:
    prepare: Callable[[Job], str]
    """Gives the command line that asks for a report. May set the job's variables."""
    read: Callable[[Job, CommandResult], Report]
    build: Callable[[Job], str] | None = None
    """Gives a command that compiles the tests, so that their own time can be capped."""
    build_seconds: float = 0
    """Allowed on top of the cap, where compiling cannot be set apart."""
    talks: bool = True
    """The runner prints as tests finish, so a long silence means a hang."""
    litter: tuple[str, ...] = ()
    """What the runner creates in the project's folder. Removed afterwards, unless it was there before."""
    coverage: str = ""
    """The name of its own coverage tool, if options on its command line turn that on."""


def ending(result: CommandResult) -> str:
    """Why a test that began has no result."""
    if result.stopped:
        return f"The run {result.stopped}, so it was stopped. It may never end."
    return f"The process exited with code {result.exit_code} before the tests had finished."
