"""A review of the user's own changes: the diff, the project's checks, and then the model, part by part."""

from ...core.scope import emit
from ...project.git import changes_since
from ...project.workspace import FileChange
from ...prompts.fork import Fork
from ...prompts.transcript import with_answer
from ...schemas.events import Message
from ...services.diff_review import review_changes
from ...services.evidence import Verdict
from ...services.mentions import slash_command
from ..env import Env
from ..limits import limit_reached
from ..state import AgentState, Update, baseline_of, ended, merged


def changes_node(state: AgentState, env: Env) -> Update:
    env.show_stage("searching")
    if paths := [change.path for change in _changes(state, env)]:
        return {"task": {"shown": paths}}
    ref = slash_command(state["task"]["request"], "review")
    advice = f"Nothing differs from {ref}." if ref else "Nothing is uncommitted. Name a commit or a branch."
    return ended("answered", f"There is nothing to review. {advice}")


def findings_node(state: AgentState, env: Env) -> Update:
    env.show_stage("reviewing")
    instructions = [each for each in state["transcript"] if each["kind"] == "agents_md"]
    # Each part is read afresh, so that a long diff never fills the window.
    fork = Fork(env.model, instructions, "Review the change.", state["task"]["notes"], is_narrow=True)
    review = review_changes(
        fork,
        _changes(state, env),
        list(baseline_of(state).values()),
        declined=state["checks"]["declined"],
        limit_reached=lambda: limit_reached(state, env),
    )
    emit(Message(content=review.report))
    verdict = Verdict(status="unchecked", summary=review.summary, not_checked=review.gaps)
    reviewed: Update = {
        "transcript": with_answer(state["transcript"], review.report),
        "outcome": {
            "answer": review.report,
            "findings": [each.model_dump() for each in review.findings],
            "verdict": verdict.model_dump(),
        },
    }
    return merged(ended("answered", review.summary), reviewed)


def _changes(state: AgentState, env: Env) -> list[FileChange]:
    changes = changes_since(env.root, slash_command(state["task"]["request"], "review") or "")
    # git lists a file that was only touched, or whose line endings it converts.
    return [each for each in changes if each.before != each.after or not each.after]
