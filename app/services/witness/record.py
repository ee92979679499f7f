from pathlib import Path

from pydantic import BaseModel

from ...schemas.checks import Check
from .reasons import read_failure


class Witness(BaseModel):
    """One that has been seen to fail for the task's reason."""

    test: str
    """The runner's id."""
    check: Check
    code: str
    """The test's own statements."""
    failure: str
    seconds: float
    """How long a run of it takes, with the runner's start."""
    is_stated: bool = False
    """The user gave both the example and its right result."""

    @property
    def path(self) -> str:
        return self.test.partition("::")[0]

    @property
    def expression(self) -> str:
        """What its last assertion looks at."""
        return self.code.rpartition("assert ")[2].rsplit(" == ", 1)[0]

    def for_model(self, root: Path) -> str:
        return f"{self.code}\n{read_failure(self.failure, self.path, root).error}"

    def in_one_line(self, root: Path) -> str:
        code = "; ".join(line.strip() for line in self.code.splitlines())
        return f"`{code}` gives {read_failure(self.failure, self.path, root).error}"
