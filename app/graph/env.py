"""What a node is given beside the state: the workspace, the settings, the model and the user."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from langgraph.config import get_config

from ..core import ahead
from ..core.exits import filtered
from ..core.llm import current_model
from ..core.models.profile import ModelProfile
from ..core.scope import Scope, current_scope
from ..core.secrets import hide_typed
from ..core.settings import Settings
from ..project.workspace import Workspace
from ..schemas.approval import Answer, Question, QuestionKind
from ..schemas.events import Approval, Progress, Stage
from ..schemas.plan import ExecutionPlan
from ..schemas.task import Effect
from ..services.permissions import MODES, Stance
from .answers import wait_for_answer
from .state import RunContext


@dataclass(frozen=True)
class Env:
    scope: Scope
    context: RunContext

    @property
    def root(self) -> Path:
        return self.scope.root

    @property
    def workspace(self) -> Workspace:
        return Workspace(self.scope.root, self.scope.run_id)

    @property
    def settings(self) -> Settings:
        return self.scope.settings

    @property
    def model(self) -> ModelProfile:
        return current_model()

    def show_stage(self, stage: Stage) -> None:
        self.scope.stage = stage
        self.scope.progress(Progress(stage=stage))

    def stance(self, effect: Effect) -> Stance:
        """The mode's, but `--yes` allows what the mode would ask."""
        stance = MODES[self.settings.mode][effect]
        has_said_yes = self.context.get("approve") is True or self.context.get("has_said_yes", bool)()
        return "allow" if stance == "ask" and has_said_yes else stance

    def ask(
        self,
        kind: QuestionKind,
        summary: str,
        *,
        effect: Effect | None,
        plan: ExecutionPlan | None = None,
        diff: str | None = None,
        options: Sequence[str] = (),
        meanwhile: "Callable[[Env], object] | None" = None,
    ) -> Answer:
        """Puts one question, unless the mode allows `effect`. With no effect, only a person can answer.

        LangGraph runs the asking node again on resume, so that node must have done nothing yet.
        `meanwhile` is the work that a yes would lead to. It is rehearsed while a person thinks.
        """
        # The step's own id tells apart two questions in the same words, and stays when the step is run again.
        step = get_config()["metadata"]["langgraph_checkpoint_ns"]
        name = hashlib.sha256(repr((self.scope.run_id, step, summary, diff)).encode()).hexdigest()[:12]
        # A switch to `auto` must not overrule the answer to a question that was open already.
        if effect and self.stance(effect) == "allow" and name != self.context.get("answered_question"):
            return Answer(approved=True, by_person=False)
        question = Question(id=name, kind=kind, summary=summary, plan=plan, diff=diff, options=list(options))
        rehearsal = f"{self.scope.run_id} {name}"
        if meanwhile and self._may_work_ahead(name):
            ahead.rehearse(rehearsal, self.scope, lambda: meanwhile(Env(current_scope(), self.context)))
        answer = self._answer_to(filtered(question))
        if meanwhile and not answer.approved:
            ahead.drop(rehearsal)
        return answer.model_copy(update={"note": hide_typed(answer.note)})

    @property
    def _is_attended(self) -> bool:
        return self.context.get("attended", self.context.get("approve") is None)

    def _may_work_ahead(self, question: str) -> bool:
        has_person = callable(self.context.get("approve")) or self._is_attended
        is_open = has_person and question != self.context.get("answered_question")
        return is_open and self.settings.work_ahead and not self.model.remote

    def _answer_to(self, question: Question) -> Answer:
        approve = self.context.get("approve")
        if not callable(approve) and self._is_attended:
            return wait_for_answer(question)
        payload = question.model_dump(mode="json", exclude_none=True)
        self.scope.emit(Approval(**payload))
        if callable(approve):
            return Answer.parse(approve(payload), question)
        return Answer(approved=False, by_person=False)
