"""A folder in which checks are looked for."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from ...schemas.checks import CheckKind
from ..ignore import walk
from ..shell.environment import find_program
from .recipes.usage import Usage

MAX_FILES = 50_000

Found = Iterator[tuple[CheckKind, str]]


@dataclass
class Folder:
    root: Path
    path: Path

    @cached_property
    def name(self) -> str:
        return self.path.relative_to(self.root).as_posix()

    @cached_property
    def files(self) -> list[str]:
        prefix = "" if self.name == "." else f"{self.name}/"
        return [path.removeprefix(prefix) for path in islice(walk(self.root, self.name), MAX_FILES)]

    @cached_property
    def usage(self) -> Usage:
        return Usage(self.root, self.path)

    def has(self, *patterns: str) -> bool:
        return any(any(self.path.glob(pattern)) for pattern in patterns)

    def can_run(self, program: str) -> bool:
        return find_program(program, self.root, self.path) is not None
