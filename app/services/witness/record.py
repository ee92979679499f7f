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

    @property
    def path(self) -> str:
        return self.test.partition("::")[0]

    def for_model(self, root: Path) -> str:
        return f"{self.code}\n{read_failure(self.failure, self.path, root).error}"

    def in_one_line(self, root: Path) -> str:
        code = "; ".join(line.strip() for line in self.code.splitlines())
        return f"`{code}` gives {read_failure(self.failure, self.path, root).error}"
