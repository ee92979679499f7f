"""What code writes around the few lines of a witness, in the style of the file that it joins."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ...project.syntax import language_of, parse, string_rows, syntax_error, text_of
from ...project.workspace import Workspace
from ...schemas.checks import Check


@dataclass(frozen=True)
class Scaffold(ABC):
    workspace: Workspace
    path: str
    """The test file. It need not exist."""
    check: Check
    sources: Sequence[str]
    """The files that the task is about, the likeliest first."""
    task: str
    words: Sequence[str] = ()
    """For the test's name, once there is a draft."""

    @cached_property
    def text(self) -> str:
        """The test file without the witness."""
        if not self.workspace.exists(self.path):
            return ""
        # Marked before it is read, so that an edit of the user's from here on refuses the write.
        self.workspace.mark_seen(self.path, whole=True)
        return self.workspace.read_for_model(self.path)

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    def fixtures(self) -> set[str]:
        """The names that a test here gets by asking for them."""
        return set()

    @property
    def tells_results(self) -> bool:
        """Whether the screen learns what a candidate gave."""
        return False

    @property
    def assertion_opening(self) -> str:
        return ""

    def can_imitate(self, test: str) -> bool:
        """Whether a copy of one of the project's tests would run here."""
        return True

    @abstractmethod
    def opening(self, words: Sequence[str]) -> str:
        """A test's first line. With no words, only up to its name."""

    @abstractmethod
    def assertion(self, expression: str, value: str = "") -> str:
        """With no value, only its start."""

    @abstractmethod
    def imports(self, body: Sequence[str]) -> list[str] | None:
        """The statements that `body` needs before it. None if it uses a name that nothing supplies."""

    @abstractmethod
    def is_needless(self, statement: str) -> bool:
        """An import of ours to write, a printout, or a copy of the project's own code."""

    @abstractmethod
    def file_with(self, statements: Sequence[str]) -> str: ...

    def statements(self, code: str) -> list[str]:
        """Those of a body. If it was cut off, those that are whole."""
        lines = textwrap.dedent(code).split("\n")
        while lines and syntax_error(self.path, "\n".join(lines)):
            lines.pop()
        nodes = parse(language_of(self.path) or "", "\n".join(lines)).root_node.named_children
        found = (text_of(node) for node in nodes if node.type != "comment")
        return [each for each in found if self.keeps(each)]

    def keeps(self, statement: str) -> bool:
        """An import that the user typed is known to work."""
        is_users_import = statement.startswith(("import ", "from ")) and statement in self.task
        return (is_users_import and language_of(self.path) == "python") or not self.is_needless(statement)

    def indented(self, statements: Sequence[str], indent: str) -> str:
        code = "\n".join(statements)
        in_strings = string_rows(self.path, code)
        lines = enumerate(code.split("\n"))
        return "\n".join(line if row in in_strings or not line else indent + line for row, line in lines)
