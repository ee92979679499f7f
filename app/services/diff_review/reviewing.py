"""Asks the model about each part of a diff, and writes the report."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import get_args

from pydantic import BaseModel

from ...core.chat import Request, parsed
from ...core.errors import ModelError
from ...core.scope import notify
from ...project.workspace import FileChange
from ...prompts import diff_review as prompts
from ...prompts.fork import Fork
from ...prompts.transcript import sections
from ...schemas.checks import CheckResult
from ...schemas.finding import Finding, Severity
from .parts import Part, parts_of, why_left_out

_CANNOT_TELL = "the model objects to the change and to its opposite alike"


class _Reply(BaseModel):
    has_bug: bool = True
    findings: list[Finding]


@dataclass(frozen=True)
class DiffReview:
    findings: list[Finding]
    report: str
    summary: str
    gaps: list[str]
    """What was not read or run."""


def review_changes(
    fork: Fork,
    changes: Sequence[FileChange],
    results: Sequence[CheckResult],
    *,
    declined: Sequence[str],
    limit_reached: Callable[[], str],
) -> DiffReview:
    """`results` are of the project's checks, and `declined` names those that were not allowed to run."""
    gaps = [f"{each.path}: {why}" for each in changes if (why := why_left_out(each))]
    parts = parts_of([each for each in changes if not why_left_out(each)], fork.model.code_tokens)
    failed = [each for each in results if not each.ok and not each.could_not_run]
    failures = "\n".join(each.failure_text(fork.model.window // 8) for each in failed[:2])
    findings, unread = _read(fork, parts, failures, limit_reached)
    gaps += [*unread, *(f"{label}: it was not allowed to run" for label in declined)]
    if not results and not declined:
        gaps.append("the project's checks: none was found")
    report = report_of(findings) if parts else "No line of the change can be shown to the model."
    if not findings and any(gap.endswith(_CANNOT_TELL) for gap in gaps):
        report = "This model cannot tell a bug from a fix here, so it has no findings. Use a larger one."
    count = f"{len(findings)} finding{'s' * (len(findings) != 1)}."
    summary = " ".join([count, *(f"{each.check.label()} fails." for each in results if not each.ok)])
    return DiffReview(findings, report, summary, gaps)


def _read(
    fork: Fork, parts: Sequence[Part], failures: str, limit_reached: Callable[[], str]
) -> tuple[list[Finding], list[str]]:
    """The findings, and what was not read."""
    findings: list[Finding] = []
    gaps, has_read = [], False
    for number, part in enumerate(parts, 1):
        if limit := limit_reached():
            rest = dict.fromkeys(path for each in parts[number - 1 :] for path in each.shown)
            gaps.append(f"{', '.join(rest)}: {limit}")
            break
        if len(parts) > 1:
            notify(f"Part {number} of {len(parts)}: {', '.join(part.shown)}")
        if (result := review_part(fork, part, failures)) is None:
            gaps.append(f"part {number}, in {', '.join(part.shown)}: the model's reply could not be read")
            continue
        found, dropped = result
        if found and _objects_either_way(fork, part, failures):
            gaps.append(f"{', '.join(part.shown)}: {_CANNOT_TELL}")
            found = []
        findings, has_read = [*findings, *found], True
        if dropped:
            gaps.append(f"{dropped} of the model's findings, which named no line of the change")
    if parts and not has_read:
        raise ModelError(f"The model gave no review that could be read. {' '.join(gaps)}")
    return worst_first(findings), gaps


def _objects_either_way(fork: Fork, part: Part, failures: str) -> bool:
    """A small model objects to nearly any change, so its findings count only if it accepts the opposite."""
    return fork.model.size == "small" and review_part(fork, part.undone(), failures) != ([], 0)


def review_part(fork: Fork, part: Part, failures: str) -> tuple[list[Finding], int] | None:
    """The findings, and how many were dropped for naming no line that was shown. None for no reply."""
    schema = prompts.schema(list(part.shown))
    material = sections(("Failing checks", failures), ("Change", part.text.strip("\n")))
    request = Request(fork.model.window // 8, schema=schema, think=True)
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
