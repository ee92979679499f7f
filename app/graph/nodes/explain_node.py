"""A question about a plan is answered, and the same plan waits."""

from ...core.scope import emit
from ...prompts import stages
from ...prompts.transcript import contents, entry, sections
from ...schemas.events import Message
from ..state import AgentState, Update, merged, new_loop
from ..views import with_note
from .answer_node import answer_now

_ASKED = "The user asks about the plan"


def explaining(state: AgentState, question: str) -> Update:
    """It is kept out of the task's notes, since it asks for no change."""
    told = sections(("The planned edit", state["permit"]["proposal_diff"]), (_ASKED, question))
    return merged(
        new_loop("answer", stages.ABOUT_PLAN), {"transcript": [*state["transcript"], entry("event", told)]}
    )


def explained_node(state: AgentState) -> Update:
    end, text = state["loop"]["end"], state["loop"]["text"]
    if end == "change_wanted":
        asked = [each for each in contents(state["transcript"], "event") if f"{_ASKED}:\n" in each][-1]
        question = asked.rpartition(f"{_ASKED}:\n")[2]
        return merged(new_loop(None), with_note(state, question), {"current_plan": None})
    if end in ("no_change", "cannot"):
        emit(Message(content=text))
    elif end != "done":
        answer_now(state)
    return new_loop(None)
