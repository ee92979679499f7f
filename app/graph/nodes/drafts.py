"""An edit that no test is waiting to judge."""

from itertools import count

from ...core.errors import ToolError
from ...core.scope import current_scope, notify
from ...project.workspace import Workspace
from ...prompts.fork import Fork
from ...schemas.transcript import Call
from ...services import rewrite
from ...tools.calls import new_call, preview

_PATIENCE_TOKENS = 600
"""Once the drafts have taken this many, the best so far will do."""


def best_draft(
    workspace: Workspace, fork: Fork, region: rewrite.Region, *, tries: int, is_whole_task: bool
) -> Call:
    """A weak model is asked again while its draft has a plain flaw. Raises ToolError if none is of use."""
    # A retry is another draft already, and the user has waited for the first ones.
    usage, most = current_scope().usage, 1 if tries else fork.model.drafts
    enough, drafts = usage.output_tokens + _PATIENCE_TOKENS, list[tuple[int, Call]]()
    for number in count(1):
        try:
            call = new_call(
                *rewrite.draft(workspace, fork, region, tries=tries + number - 1, repairing=False)
            )
            flaws = _flaws(workspace, call, fork, is_whole_task)
            drafts.append((len(flaws), call))
        except ToolError as error:
            flaws, failure = [str(error)], error
        if not flaws or number == most or usage.output_tokens >= enough:
            break
        notify(f"Draft {number} falls short, so another is written. {flaws[0]}")
    if not drafts:
        raise failure
    return min(drafts, key=lambda draft: draft[0])[1]


def _flaws(workspace: Workspace, call: Call, fork: Fork, is_whole_task: bool) -> list[str]:
    words = fork.words()
    return [
        flaw
        for change in preview(workspace, call)
        for flaw in rewrite.flaws(
            change.path,
            change.before or "",
            change.after or "",
            words,
            is_whole_task=is_whole_task,
            is_bug=fork.is_bug,
        )
    ]
