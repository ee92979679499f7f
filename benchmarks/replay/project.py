"""A project's own commands, as a person wrote them down in `replay.toml` beside the clones."""

import os
import re
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, PositiveInt, ValidationError

from .agents import OFFLINE, run_process
from .clone import UnusableClone

FILE_NAME = "replay.toml"
DEFAULT_COUNT = 8
TIMEOUT_SECONDS = 300


@dataclass(frozen=True)
class TestRun:
    ok: bool
    passed: set[str]
    failed: set[str]
    seconds: float
    output: str


class Project(BaseModel, frozen=True, extra="forbid"):
    test: str
    """A shell command that runs the tests, and prints a line for each."""
    passed: re.Pattern[str]
    failed: re.Pattern[str]
    """Each matches such a line. Its one group is the test's name, without its file or its parameters."""
    checks: str
    """A shell command for one run of everything that the project runs, linters included. It is timed."""
    count: PositiveInt = DEFAULT_COUNT
    """How many commits to replay."""
    built: tuple[str, ...] = ()
    """Ignored folders that hold build output which must not outlive its commit."""

    def run_tests(self, folder: Path, timeout: float = TIMEOUT_SECONDS) -> TestRun:
        # Python would take the bytecode of a file of the same size, written in the same second, for current.
        environment = os.environ | OFFLINE | {"PYTHONDONTWRITEBYTECODE": "1"}
        started = time.monotonic()
        run = run_process(["bash", "-c", f"exec 2>&1; {self.test}"], "", folder, environment, timeout)
        return TestRun(
            ok=not run.failure,
            passed=_names(self.passed, run.stdout),
            failed=_names(self.failed, run.stdout),
            seconds=time.monotonic() - started,
            output=run.stdout,
        )

    def time_checks(self, folder: Path) -> float:
        started = time.monotonic()
        run_process(["bash", "-c", self.checks], "", folder, os.environ | OFFLINE, TIMEOUT_SECONDS)
        return time.monotonic() - started


def project_of(clone: Path) -> Project | None:
    """None if nobody has written the clone's commands down."""
    file = clone.resolve().with_name(FILE_NAME)
    try:
        table = tomllib.loads(file.read_text("utf-8")).get(clone.resolve().name) if file.exists() else None
        return Project.model_validate(table) if table else None
    except (tomllib.TOMLDecodeError, ValidationError) as error:
        raise UnusableClone(f"Correct {file}: {error}") from error


def _names(pattern: re.Pattern[str], output: str) -> set[str]:
    return {match[1] for line in output.splitlines() if (match := pattern.search(line))}
