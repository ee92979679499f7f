"""Chooses a task's route. The model does, unless the user or a `/` command has."""

from dataclasses import dataclass

from pydantic import BaseModel

from ..core.chat import Request, parsed
from ..core.errors import SetupError
from ..core.llm import current_model
from ..core.tokens import shorten
from ..prompts import supervisor as prompts
from ..prompts.fork import Fork
from ..prompts.transcript import sections
from ..schemas.task import TaskClassification, TaskType
from .mentions import slash_command

MAX_TASK_CHARACTERS = 200_000
_REPLY_TOKENS = 100


@dataclass(frozen=True)
class Routing:
    task_type: TaskType
    reasoning: str = "the model chose it"
    needs_code: bool = True
    is_about_failing_tests: bool = False


_ROUTINGS = {
    "analysis": Routing("analysis"),
    "editing": Routing("editing"),
    "debugging": Routing("debugging"),
    "failing_tests": Routing("debugging", is_about_failing_tests=True),
    "refactoring": Routing("refactoring"),
    "chat": Routing("analysis", needs_code=False),
}
_COMMANDS = {
    "review": Routing("analysis", "it asks for a review", needs_code=False),
    "commit": Routing("editing", "it asks for a commit", needs_code=False),
}


class _Label(BaseModel):
    task_type: str


def classify_task(request: str) -> TaskClassification:
    routing = route(Fork(current_model(), [], require_task(request), is_narrow=True))
    return TaskClassification(task_type=routing.task_type, reasoning=routing.reasoning)


def require_task(request: str) -> str:
    if not request.strip():
        raise SetupError("The task is empty. Say what you want to know or to have changed.")
    if len(request) > MAX_TASK_CHARACTERS:
        raise SetupError(f"The task is over {MAX_TASK_CHARACTERS:,} characters. Put long text in a file.")
    return request.strip().encode(errors="replace").decode()


def route(fork: Fork, chosen: TaskType | None = None) -> Routing:
    for name, routing in _COMMANDS.items():
        if slash_command(fork.task, name) is not None:
            return routing
    if chosen:
        return Routing(chosen, "you chose it")
    # A narrow prompt lacks the conversation, and so the request.
    request = sections(("Request", shorten(fork.task, fork.model.window // 8))) if fork.is_narrow else ""
    label = parsed(fork.ask(Request(_REPLY_TOKENS, schema=prompts.SCHEMA), prompts.RULES, request), _Label)
    if label is None or label.task_type not in _ROUTINGS:
        return Routing("analysis", "the model's choice could not be read")
    return _ROUTINGS[label.task_type]
