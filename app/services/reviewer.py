"""The model's opinion of a change. It comes after the evidence, and cannot overrule it."""

from ..core.chat import Request, parsed
from ..core.scope import notify
from ..core.tokens import shorten
from ..prompts import reviewer as prompts
from ..prompts.fork import Fork
from ..prompts.transcript import sections
from ..schemas.review import ReviewResult


def review_change(fork: Fork, diff: str, evidence: str) -> ReviewResult | None:
    """None if the reply cannot be read."""
    shown = shorten(diff, fork.model.window // 3)
    if shown != diff:
        notify("The diff is too long for the model's window, so the reviewer sees only its start and end.")
    change = sections(("Diff", shown), ("Checks", evidence))
    reply = fork.ask(Request(200, schema=prompts.SCHEMA), prompts.RULES, fork.reminder(), change)
    return parsed(reply, ReviewResult)
