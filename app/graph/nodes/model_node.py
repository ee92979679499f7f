"""The model's turn in the tool loop."""

from collections import Counter
from contextlib import suppress

from ...core.chat import Completion, Request, complete
from ...core.errors import ModelError, PromptTooLong, ToolError, ToolsUnsupported
from ...core.llm import current_model
from ...core.scope import current_scope, notify
from ...core.tokens import shorten
from ...project.workspace import Workspace
from ...prompts import stages
from ...prompts.fork import NO_TOOLS, fitted, prompt
from ...prompts.transcript import add_once, entry
from ...schemas.events import Stage
from ...schemas.transcript import Entry
from ...tools.offer import Schema
from ..forks import tools_of
from ..router import out_of_budget
from ..runtime import show_stage
from ..state import AgentState, LoopEnd, Purpose
from ..steering import steered, unread_steering
from ..views import workspace_of

MAX_CALLS_IN_A_REPLY = 8
_EXPLORE_TOKENS = 400
"""Enough for calls that read, or a few sentences. Left free, a model writes out the whole change."""
_NUDGE_AT, _STOP_AT = 3, 4
_STAGES: dict[Purpose, Stage] = {
    "answer": "answering",
    "explore": "planning",
    "edit": "editing",
    "report": "answering",
    "rerun": "editing",
}


class LoopState(AgentState, total=False):
    refusal: str
    """Why the gate refused the first of the loop's calls."""
    recent: list[str]
    """The signatures of the last calls, which show a model that goes in circles."""
    stumbles: int


@steered
def model_node(state: LoopState) -> LoopState:
    purpose = state["loop"]["purpose"]
    if purpose is None:
        return _end("done")
    if _repeats(state) >= _STOP_AT or state.get("stumbles", 0) >= current_model().patience:
        return _end("stalled")
    # Exploring must leave calls for the work itself.
    if out_of_budget(state, reserve=current_scope().settings.max_steps // 2 if purpose == "explore" else 0):
        return _end("out_of_budget")
    show_stage(_STAGES[purpose])
    tools = _tools(state)
    try:
        return _take_turn(state, tools)
    except ModelError as error:
        return _after_error(purpose, error, had_tools=bool(tools))


def _tools(state: LoopState) -> list[Schema]:
    """A weak model that has tools calls them when it is only to say what a command printed."""
    is_plain = state["loop"]["purpose"] == "report" and current_model().narrow_prompt
    return [] if is_plain else tools_of(state)


def _after_error(purpose: Purpose, error: ModelError, *, had_tools: bool) -> LoopState:
    if isinstance(error, ToolsUnsupported) and had_tools:
        notify(NO_TOOLS, once=True)
        return _end("stalled") if purpose == "edit" else {}
    if isinstance(error, PromptTooLong) and purpose in ("explore", "edit"):
        notify("The tool loop does not fit the model's window.", once=True)
        return _end("stalled")
    if purpose == "report":
        # The commands have run, and the lack of a comment on them must not take that back.
        notify(str(error))
        return _end("stalled")
    raise error


def _take_turn(state: LoopState, tools: list[Schema]) -> LoopState:
    model, instruction = current_model(), state["loop"]["instruction"]
    transcript = [*state["transcript"], *([entry("instruction", instruction)] if instruction else [])]
    if _repeats(state) == _NUDGE_AT:
        transcript = add_once(transcript, "event", stages.REPEATING)
    transcript = _within_window(workspace_of(state), transcript, tools)
    most = (
        min(model.reply_tokens, _EXPLORE_TOKENS)
        if state["loop"]["purpose"] == "explore"
        else model.reply_tokens
    )
    request = Request(most, model.tool_temperature, think=_thinks(state), tools=tools, show=True)
    reply = complete(prompt(transcript, tools), request)
    if reply.bad_call:
        notify("The model's tool call could not be read, so it is asked again.", once=True)
        return _stumble(state, transcript, reply, stages.BAD_CALL.format(reason=reply.bad_call), 1)
    if reply.cut_off and state["loop"]["purpose"] == "edit":
        return _stumble(state, transcript, reply, stages.CUT_OFF, 2)
    if reply.cut_off:
        notify("The reply was cut off: it grew too long, or repeated itself.")
    calls = reply.calls[:MAX_CALLS_IN_A_REPLY] if tools else []
    said = [Entry(kind="reply", content=reply.text, calls=calls)]
    if model.reasoning_back:
        said[0]["reasoning"] = reply.reasoning
    if len(reply.calls) > MAX_CALLS_IN_A_REPLY:
        said.append(entry("event", stages.TOO_MANY_CALLS.format(count=MAX_CALLS_IN_A_REPLY)))
    # The user may have typed while the model was writing its last words.
    goes_on = bool(calls or unread_steering(state))
    return {
        "transcript": [*transcript, *said],
        "loop": {"instruction": "", "calls": calls, "end": None if goes_on else "done", "text": reply.text},
    }


def _stumble(
    state: LoopState, transcript: list[Entry], reply: Completion, told: str, weight: int
) -> LoopState:
    """Nothing of the reply is run, and the model is told why."""
    return {
        "transcript": [*transcript, entry("reply", shorten(reply.text, 100)), entry("event", told)],
        "loop": {"instruction": ""},
        "stumbles": state.get("stumbles", 0) + weight,
    }


def _thinks(state: LoopState) -> bool:
    """Thinking is slow, so it is kept for the first look at a fault, and for retries."""
    loop = state["loop"]
    is_first_look = loop["purpose"] == "explore" and bool(loop["instruction"])
    return state["retry_count"] > 0 or (is_first_look and state["task_type"] == "debugging")


def _within_window(workspace: Workspace, transcript: list[Entry], tools: list[Schema]) -> list[Entry]:
    """A file whose text is cut from the transcript must be read again before it is overwritten."""
    kept = fitted(transcript, tools, current_model().window).transcript
    lost = {path for each in transcript if each not in kept for path in each.get("paths", ())}
    # Only the latest showing counts: an older one may be of another version.
    latest = {path: each for each in transcript for path in each.get("paths", ())}
    for path in lost:
        if latest[path] not in kept:
            with suppress(ToolError):
                workspace.mark_unread(path)
    return kept


def _repeats(state: LoopState) -> int:
    return max(Counter(state.get("recent", [])).values(), default=0)


def _end(end: LoopEnd) -> LoopState:
    return {"loop": {"end": end}}
