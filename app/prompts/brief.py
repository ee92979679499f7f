"""What every stage may be told about the task, and how a prompt is put together from it."""

from dataclasses import dataclass

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage


@dataclass(frozen=True)
class Brief:
    task: str
    instructions: str = ""
    """The project's AGENTS.md."""
    earlier: str = ""
    """The task before this one, and how it ended."""
    code: str = ""
    findings: str = ""
    """A diagnosis, or the references of a symbol."""
    failure: str = ""
    notes: tuple[str, ...] = ()
    """What the user has added since the task was given."""

    def background(self) -> str:
        """The parts that change least come first, so that the server's prompt cache keeps them."""
        return sections(
            ("Project instructions", self.instructions),
            ("Earlier in this conversation", self.earlier),
            ("Code", self.code),
            ("Findings", self.findings),
            ("Failure", self.failure),
        )

    def request(self) -> str:
        return sections(("Task", self.task), ("The user adds", "\n".join(self.notes)))


def sections(*parts: tuple[str, str]) -> str:
    return "\n\n".join(f"{title}:\n{text.rstrip()}" for title, text in parts if text.strip())


def prompt(system: str, *parts: str) -> list[BaseMessage]:
    return [SystemMessage(system), HumanMessage("\n\n".join(filter(None, parts)))]
