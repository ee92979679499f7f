"""Asks the model about one part of a diff, and writes the report."""

from collections.abc import Iterable, Sequence
from typing import get_args

from pydantic import BaseModel

from ...core.chat import Request, parsed
from ...prompts import diff_review as prompts
from ...prompts.fork import Fork
from ...prompts.transcript import sections
from ...schemas.finding import Finding, Severity
from .parts import Part

_MOST_LINES_LISTED = 60


class _Reply(BaseModel):
    has_bug: bool = True
    findings: list[Finding]


def review_part(fork: Fork, part: Part, failures: str) -> tuple[list[Finding], int] | None:
    """The findings, and how many were dropped for naming no line that was shown. None for no reply."""
    is_guided = not fork.model.reviews and len(part.changed) <= _MOST_LINES_LISTED
    schema = prompts.schema(list(part.shown), sorted(part.changed) if is_guided else ())
    material = sections(("Failing checks", failures), ("Change", part.text.strip("\n")))
    request = Request(min(fork.model.reply_tokens, 1000), schema=schema, think=True)
    reply = parsed(fork.ask(request, prompts.RULES, material, fork.reminder()), _Reply)
    if reply is None:
        return None
    claimed = [each for each in reply.findings if reply.has_bug and each.problem.strip()]
    found = [each for each in claimed if each.line in part.shown.get(each.path, ())]
    for each in found:
        each.problem = " ".join(each.problem.split())
    return found, len(claimed) - len(found)


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    distinct = {(each.path, each.line, each.problem): each for each in findings}.values()
    return sorted(distinct, key=lambda each: get_args(Severity).index(each.severity))


def report_of(findings: Sequence[Finding]) -> str:
    lines = [
        f"{number}. `{each.path}:{each.line}` ({each.severity}): {each.problem}"
        for number, each in enumerate(findings, 1)
    ]
    return (
        "\n".join(lines) or "The model found no bug in what it read. That does not show that there is none."
    )
