"""The model's opinion of a change. It comes after the evidence, and cannot overrule it."""

from ..core.chat import Request, structured
from ..core.llm import current_model
from ..core.scope import notify
from ..core.tokens import shorten
from ..prompts import reviewer as prompts
from ..prompts.brief import Brief
from ..schemas.review import ReviewResult


def review_change(brief: Brief, diff: str, evidence: str) -> ReviewResult | None:
    """None if the reply cannot be read."""
    shown = shorten(diff, current_model().window // 3)
    if shown != diff:
        notify("The diff is too long for the model's window, so the reviewer sees only its start and end.")
    return structured(
        prompts.review(brief, shown, evidence), ReviewResult, Request(200, schema=prompts.SCHEMA)
    )
