"""The tools that a run offers, and the transcript as each side question reads it."""

from dataclasses import replace

from ..core.llm import current_model
from ..core.scope import current_scope
from ..core.tokens import shorten
from ..project.workspace import diff_for_model
from ..prompts.fork import NO_TOOLS, Fork
from ..prompts.stages import SYSTEM
from ..prompts.transcript import add_once, contents, entry, sections, split_last_turn
from ..schemas.transcript import Entry
from ..services import intent
from ..services.rewrite import blocks_in
from ..tools.offer import Schema, has_tools, offer
from .state import AgentState
from .views import output_of, workspace_of


def can_use_tools() -> bool:
    return current_model().edit_form == "tools" and NO_TOOLS not in current_scope().said and has_tools()


def tools_of(state: AgentState) -> list[Schema]:
    request = state["task"]["request"]
    # A weak model would call one even on "thanks".
    if not can_use_tools() or (current_model().narrow_prompt and intent.is_small_talk(request)):
        return []
    return offer(SYSTEM, request)


def whole_fork(state: AgentState) -> Fork:
    return Fork(
        current_model(), state["transcript"], state["task"]["text"], state["task"]["notes"], tools_of(state)
    )


def side_fork(state: AgentState) -> Fork:
    """For the route or the review, of which a weak model reads only the question."""
    return _narrow_fork(state, []) if current_model().narrow_prompt else whole_fork(state)


def draft_fork(state: AgentState, *, alone: bool) -> Fork:
    """A weak model copies from whatever code it is shown, so with `alone` it sees only the part to write."""
    model, failure = current_model(), state["review_feedback"] or state["found"]["failure"]
    diff = diff_for_model(workspace_of(state).changes())
    changed = entry("event", sections(("Changed so far", diff if len(diff) < model.window // 2 else "")))
    is_bug = state["task_type"] == "debugging"
    if not model.narrow_prompt:
        fork = whole_fork(state)
        transcript = [*add_once(fork.transcript, "failure", failure), changed]
        # A model whose tool loop has stalled would only go on calling. One that prints code will not,
        # and without the tools at its start the server would have to read the whole prompt again.
        keeps_tools = not state["approved"] or any(map(blocks_in, contents(transcript, "reply")[-1:]))
        return replace(fork, transcript=transcript, tools=fork.tools if keeps_tools else (), is_bug=is_bug)
    earlier, turn = split_last_turn(state["transcript"])
    background = [each for each in earlier if each["kind"] == "agents_md"]
    if intent.refers_back(state["task"]["request"]):
        background += _last_exchange(earlier, model.window // 16)
    code = [] if alone else [*(each for each in turn if each["kind"] == "code"), changed]
    evidence = entry("failure", failure) if failure else entry("output", output_of(state))
    return replace(_narrow_fork(state, [*background, *code, evidence]), is_bug=is_bug)


def _last_exchange(earlier: list[Entry], tokens: int) -> list[Entry]:
    _, turn = split_last_turn(earlier)
    said = [each for each in turn if each["kind"] in ("request", "answer", "receipt")]
    return [entry(each["kind"], shorten(each["content"], tokens)) for each in said]


def _narrow_fork(state: AgentState, entries: list[Entry]) -> Fork:
    return Fork(current_model(), entries, state["task"]["text"], state["task"]["notes"], is_narrow=True)
