"""An edit that no test is waiting to judge."""

from ...core.errors import ToolError
from ...core.llm import current_model
from ...core.scope import notify
from ...prompts.brief import Brief
from ...services import rewrite
from ...services.transcript import Call
from ...tools.calls import new_call, preview

_DRAFTS = 3


def best_draft(brief: Brief, region: rewrite.Region, *, tries: int, is_whole_task: bool) -> Call:
    """A weak model is asked again while its draft has a plain flaw. Raises ToolError if none is of use."""
    wishes = "\n".join([brief.task, *brief.notes])
    drafts: list[tuple[int, Call]] = []
    most = _DRAFTS if current_model().small else 1
    for number in range(most):
        try:
            call = new_call(*rewrite.draft(brief, region, tries=tries + number, repairing=False))
            flaws = [
                flaw
                for each in preview(call)
                for flaw in rewrite.flaws(
                    each.path, each.before or "", each.after or "", wishes, is_whole_task=is_whole_task
                )
            ]
        except ToolError as error:
            if number == most - 1 and not drafts:
                raise
            notify(f"Draft {number + 1} is of no use. {error}")
            continue
        drafts.append((len(flaws), call))
        if not flaws or number == most - 1:
            break
        notify(f"Draft {number + 1} falls short. {flaws[0]}")
    return min(drafts, key=lambda draft: draft[0])[1]
