"""A review of the user's own changes: the diff, the project's checks, and then the model, part by part."""

from ...core.errors import ModelError
from ...core.llm import current_model
from ...core.scope import current_scope, emit, notify
from ...project.git import changes_since
from ...project.workspace import FileChange
from ...prompts.fork import Fork
from ...prompts.transcript import with_answer
from ...schemas.events import Message
from ...schemas.finding import Finding
from ...services import diff_review, intent
from ...services.evidence import Verdict
from ..router import out_of_budget
from ..runtime import show_stage
from ..state import AgentState, Update, ended, merged
from ..views import baseline_of, root_of
from .begin_node import limit_reached


def changes_node(state: AgentState) -> Update:
    show_stage("searching")
    if paths := [change.path for change in _changes(state)]:
        return {"found": {"paths": paths}}
    ref = intent.review_request(state["task"]["request"])
    advice = f"Nothing differs from {ref}." if ref else "Nothing is uncommitted. Name a commit or a branch."
    return ended("answered", f"There is nothing to review. {advice}")


def findings_node(state: AgentState) -> Update:
    show_stage("reviewing")
    changes = _changes(state)
    gaps = [f"{each.path}: {why}" for each in changes if (why := diff_review.why_left_out(each))]
    readable = [each for each in changes if not diff_review.why_left_out(each)]
    parts = diff_review.parts_of(readable, current_model().code_tokens)
    findings, read = _read(state, parts, gaps)
    if parts and not read:
        raise ModelError(f"The model gave no review that could be read. {' '.join(gaps)}")
    gaps += [f"{label}: it was not allowed to run" for label in state["checks"]["declined"]]
    if not baseline_of(state) and not state["checks"]["declined"]:
        gaps.append("the project's checks: none was found")
    report = diff_review.report_of(findings) if parts else "No line of the change can be shown to the model."
    emit(Message(content=report))
    failing = [label for label, result in baseline_of(state).items() if not result.ok]
    summary = f"{len(findings)} finding{'s' * (len(findings) != 1)}." + "".join(
        f" {each} fails." for each in failing
    )
    outcome: Update = {
        "outcome": {
            "answer": report,
            "findings": [each.model_dump() for each in findings],
            "verdict": Verdict(status="unchecked", summary=summary, not_checked=gaps).model_dump(),
        }
    }
    return merged(
        ended("answered", summary), outcome, {"transcript": with_answer(state["transcript"], report)}
    )


def _read(state: AgentState, parts: list[diff_review.Part], gaps: list[str]) -> tuple[list[Finding], int]:
    """The findings, and how many parts were read. What was not is added to `gaps`."""
    model, read = current_model(), 0
    findings: list[Finding] = []
    instructions = [each for each in state["transcript"] if each["kind"] == "agents_md"]
    # Each part is read afresh, so that a long diff never fills the window.
    fork = Fork(model, instructions, "Review the change.", state["task"]["notes"], is_narrow=True)
    failed = [each for each in baseline_of(state).values() if not each.ok and not each.could_not_run]
    failures = "\n".join(each.failure_text(model.failure_characters) for each in failed[:2])
    for number, part in enumerate(parts, 1):
        if out_of_budget(merged(state, {"usage": current_scope().usage.model_dump()})):
            rest = dict.fromkeys(path for each in parts[number - 1 :] for path in each.shown)
            gaps.append(f"{', '.join(rest)}: {limit_reached(state)}")
            break
        if len(parts) > 1:
            notify(f"Part {number} of {len(parts)}: {', '.join(part.shown)}")
        if (result := diff_review.review_part(fork, part, failures)) is None:
            gaps.append(f"part {number}, in {', '.join(part.shown)}: the model's reply could not be read")
            continue
        findings, read = [*findings, *result[0]], read + 1
        if result[1]:
            gaps.append(f"{result[1]} of the model's findings, which named no line of the change")
    return diff_review.worst_first(findings), read


def _changes(state: AgentState) -> list[FileChange]:
    changes = changes_since(root_of(state), intent.review_request(state["task"]["request"]) or "")
    # git lists a file that was only touched, or whose line endings it converts.
    return [each for each in changes if each.before != each.after or not each.after]
