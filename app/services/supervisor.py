"""Chooses a task's route. Code settles the plain cases, and what is unclear goes where nothing is written."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from pydantic import BaseModel

from ..core.chat import Request, parsed
from ..core.errors import SetupError
from ..core.llm import current_model
from ..core.models.profile import ModelProfile
from ..core.tokens import shorten
from ..prompts import supervisor as prompts
from ..prompts.fork import Fork
from ..prompts.transcript import sections
from ..schemas.task import TaskClassification, TaskType
from . import intent

MAX_TASK_CHARACTERS = 200_000


@dataclass(frozen=True)
class Routing:
    task_type: TaskType
    reasoning: str
    task: str
    """The request as a task that stands alone."""
    needs_code: bool = True


class Classification(BaseModel):
    task_type: str
    task: str = ""


def classify_task(request: str) -> TaskClassification:
    request = require_task(request)
    routing = route(request, Fork(current_model(), [], request, is_narrow=True))
    return TaskClassification(task_type=routing.task_type, reasoning=routing.reasoning)


def require_task(request: str) -> str:
    if not request.strip():
        raise SetupError("The task is empty. Say what you want to know or to have changed.")
    if len(request) > MAX_TASK_CHARACTERS:
        raise SetupError(f"The task is over {MAX_TASK_CHARACTERS:,} characters. Put long text in a file.")
    return request.strip().encode(errors="replace").decode()


def route(request: str, fork: Fork, last_task: str = "", chosen: TaskType | None = None) -> Routing:
    if chosen in (None, "analysis") and intent.review_request(request) is not None:
        return Routing("analysis", "it asks for a review", request, needs_code=False)
    follows = bool(last_task) and intent.is_follow_up(request)
    settled = (chosen, "you chose it") if chosen else intent.plain_route(request)
    restate = follows and fork.model.reads_history
    task = intent.following(request, shorten(last_task, 150)) if follows else request
    repeats = follows and intent.asks_for_the_same(request)
    if repeats and not settled and not restate and (before := intent.plain_route(last_task)):
        settled = before[0], "it follows the task before"
    if not settled and not fork.model.routes:
        settled = _without_the_model(request)
    if settled and not restate:
        return _routing(*settled, task)
    labels = [settled[0]] if settled else _possible_labels(fork.model, request, last_task)
    reply = classify(request, fork, last_task, labels, restate=restate)
    if reply is None or reply.task_type not in labels:
        return _routing(
            *(settled or ("analysis", "the request is unclear, so nothing will be changed")), task
        )
    reasoning = settled[1] if settled else "the model chose it"
    return _routing(
        reply.task_type, reasoning, reply.task.strip() if restate and reply.task.strip() else task
    )


def classify(
    request: str, fork: Fork, last_task: str, labels: Sequence[str], *, restate: bool
) -> Classification | None:
    """The model's own choice among `labels`. None if its reply cannot be read."""
    material = sections(("Earlier", shorten(last_task, 150)), ("Request", shorten(request, 400)))
    schema, rules = prompts.schema(labels, restate=restate), prompts.rules(labels, restate=restate)
    # Only a narrow prompt lacks the conversation.
    reply = fork.ask(Request(200, schema=schema), rules, material if fork.is_narrow else "")
    return parsed(reply, Classification)


def _without_the_model(request: str) -> tuple[str, str] | None:
    """None for a question, which may be a general one, and for what is like no example."""
    if intent.is_question(request):
        return None
    likely = intent.likely_route(request)
    if intent.is_disappointed(request) and (not likely or likely[0] == "analysis"):
        return "debugging", "it says what was expected"
    return likely


def _possible_labels(model: ModelProfile, request: str, last_task: str) -> list[str]:
    if intent.is_question(request):
        return ["analysis", "chat"]
    # Even a capable model takes a bare report for a question. A remark on its last answer may be one.
    if _wants_a_change(request) and not (last_task and intent.refers_back(request)):
        return ["editing", "debugging", "refactoring"]
    follows = bool(last_task) and intent.is_follow_up(request)
    # Answering without the code is the costly mistake, so a weak model is not offered it here.
    may_chat = model.routes and not (follows or intent.points_at_project(request))
    return [label for label in prompts.MEANINGS if may_chat or label != "chat"]


def _wants_a_change(request: str) -> bool:
    """It asks nothing, and reads like a report of a fault or a wish for other behaviour."""
    likely = _without_the_model(request)
    return "?" not in request and likely is not None and likely[0] in ("debugging", "editing")


def _routing(label: str, reasoning: str, task: str) -> Routing:
    if label == "chat":
        return Routing("analysis", reasoning, task, needs_code=False)
    return Routing(cast("TaskType", label), reasoning, task)
