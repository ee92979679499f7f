"""The one door for front ends: send a task, answer its questions, cancel it, resume it, undo it."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..history.conversation import Conversation, Record
from ..history.inbox import Waiting
from ..history.relocation import relocate
from ..history.runs import Run, runs_folder
from .base import MODES, Outcome
from .memory import Memory
from .queue import Queue
from .shell import MAX_OUTPUT_BYTES, Shell
from .tasks import WITHOUT_FEEDBACK, Tasks
from .undoing import Undoing

if TYPE_CHECKING:
    from ..project.shell.background import Process
    from ..project.workspace import FileChange, Reverted

__all__ = [
    "MAX_OUTPUT_BYTES",
    "MODES",
    "WITHOUT_FEEDBACK",
    "Conversation",
    "FileChange",
    "Outcome",
    "Process",
    "Record",
    "Reverted",
    "Run",
    "Session",
    "Waiting",
    "relocate",
    "runs_folder",
]


class Session(Tasks, Queue, Memory, Undoing, Shell):
    """One conversation, as a front end works with it. Each base class has one of its jobs."""


def load_agent() -> None:
    """For a server, whose first tasks would otherwise all import it at once, each in its own thread."""
    import_module("..graph.agent", __package__)


def training_examples(conversation: Conversation, *, only_passed: bool) -> Iterator[dict[str, Any]]:
    from ..history.export import examples

    return examples(conversation, only_passed=only_passed)


def own_commands(root: Path) -> dict[str, str]:
    """Each description by name. A project's are listed before they are trusted, which using one asks for."""
    from ..services.prompt_files import prompt_files

    return {name: each.description for name, each in prompt_files(root, untrusted_too=True).items()}


def reserved_commands() -> frozenset[str]:
    """The names of the built-in commands."""
    from ..services.prompt_files import RESERVED

    return RESERVED
