"""A model may say that nothing needs changing, or that it cannot. Neither hands over to a rewrite."""

from typing import cast

from ...core.scope import emit
from ...core.tokens import listed
from ...prompts.transcript import with_answer
from ...schemas.events import Message
from ...services import intent, witness
from ...services.citations import footnote
from ..state import AgentState, Update, ended
from ..views import baseline_of, workspace_of
from .reproduce_node import failures_to_fix


def cannot(reason: str) -> Update:
    return ended("failed", f"The model says that it cannot do this: {reason}")


def no_change(state: AgentState, reason: str) -> Update:
    """A failing check that the task is about outranks the model's word."""
    request, baseline = state["task"]["request"], baseline_of(state).values()
    kinds = intent.static_checks_to_fix(request)
    static = [each.check.label() for each in baseline if each.check.kind in kinds and each.problems]
    draft = cast("witness.Draft | None", state["found"].get("example"))
    example = [witness.name_of(draft)] if draft else []
    if failing := [*failures_to_fix(state)["targets"], *static, *example]:
        return ended("failed", f"The model sees nothing to change, but {listed(failing)} fails. {reason}")
    if not baseline and (kinds or intent.is_about_failing_tests(request)):
        return ended("failed", f"The model sees nothing to change, but no check has confirmed that. {reason}")
    answer = reason + footnote(workspace_of(state), reason, shown=())
    emit(Message(content=answer))
    return {
        "status": "answered",
        "transcript": with_answer(state["transcript"], reason),
        "outcome": {"answer": answer, "summary": "Nothing was changed."},
    }
