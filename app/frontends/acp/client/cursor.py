"""The requests that Cursor's agent adds to ACP."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, Field

from ....schemas.events import Approval, Message, Notice
from ..lines import Json
from .person import Person, pick
from .story import Story

COMMAND = ("agent", "acp")


class _Todo(BaseModel, coerce_numbers_to_str=True):
    id: str = ""
    content: str = ""
    status: str = "pending"


class _Todos(BaseModel):
    todos: list[_Todo] = []
    merge: bool = False


class _Plan(_Todos):
    name: str | None = None
    overview: str | None = None
    plan: str | None = None


class _Option(BaseModel):
    id: str
    label: str


class _Question(BaseModel):
    id: str
    prompt: str
    options: list[_Option] = []
    multiple: bool | None = Field(None, alias="allowMultiple")


class _Questions(BaseModel):
    title: str | None = None
    questions: list[_Question] = []


class Cursor:
    def __init__(self, person: Person) -> None:
        self._person = person
        self._todos: dict[str, _Todo] = {}
        self.methods: dict[str, Callable[[Any, Story], Json]] = {
            "cursor/ask_question": self._ask,
            "cursor/create_plan": self._plan,
            "cursor/update_todos": self._update_todos,
            "cursor/task": self._task,
            "cursor/generate_image": self._image,
        }
        """By method, the handler that gives the `outcome` of the response."""

    def _ask(self, params: Any, story: Story) -> Json:
        asked, answers = _Questions.model_validate(params), []
        if asked.title:
            self._person.show(Notice(content=asked.title))
        for question in asked.questions:
            picked = pick(
                self._person, question.prompt, [each.label for each in question.options], question.multiple
            )
            if isinstance(picked, str):
                return {"outcome": "skipped", "reason": picked or "The user gave no answer."}
            ids = [question.options[index].id for index in picked]
            answers.append({"questionId": question.id, "selectedOptionIds": ids})
        return {"outcome": "answered", "answers": answers}

    def _plan(self, params: Any, story: Story) -> Json:
        plan = _Plan.model_validate(params)
        self._person.show(
            Message(content="".join(f"\n\n{part}" for part in (plan.overview, plan.plan) if part))
        )
        self._update_todos(params, story)
        summary = f"Go ahead with {f'the plan {plan.name!r}' if plan.name else 'this plan'}?"
        answer = self._person.approve(Approval(id="plan", kind="plan", summary=summary))
        story.was_refused |= not answer.approved
        if answer.approved:
            return {"outcome": "accepted"}
        return {"outcome": "rejected"} | ({"reason": answer.note} if answer.note else {})

    def _update_todos(self, params: Any, story: Story) -> Json:
        given = _Todos.model_validate(params)
        known = self._todos if given.merge else {}
        for todo in given.todos:
            name = todo.id or todo.content
            known[name] = known.get(name, todo).model_copy(update=todo.model_dump(exclude_unset=True))
        self._todos = known
        for event in story.plan(
            [(each.content, each.status) for each in known.values() if each.status != "cancelled"]
        ):
            self._person.show(event)
        return {"outcome": "accepted", "todos": [todo.model_dump() for todo in known.values()]}

    def _task(self, params: Any, story: Story) -> Json:
        self._person.show(Notice(content=f"Subagent: {params.get('description', '')}"))
        return {"outcome": "completed"}

    def _image(self, params: Any, story: Story) -> Json:
        path = params.get("filePath")
        self._person.show(Notice(content=f"Image: {path or params.get('description', '')}"))
        if path:
            return {"outcome": "generated", "filePath": path}
        return {"outcome": "rejected", "reason": "This terminal makes no images."}
