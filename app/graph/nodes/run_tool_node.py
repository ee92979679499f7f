"""Runs the call that `authorize` has judged. Taken again after a crash, it repeats no edit or command."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace

from ...core.errors import ToolError
from ...core.exits import describe_error
from ...core.scope import emit
from ...extensions import EXTENSIONS
from ...prompts.transcript import result_entry, with_calls_dropped
from ...schemas.checks import Ran
from ...schemas.events import ToolCall, ToolFailure, ToolResult
from ...schemas.transcript import Call
from ...tools.added_tool import OutcomeUnknown
from ...tools.registry import IN_A_RUN, resolve
from ...tools.tool import Result
from ..env import Env
from ..state import Retry, Update, merged
from .host_question import unasked
from .model_node import LoopState, over
from .planner_node import offered
from .toolbox import call_context, extension_tools, step_of

_FAILURE_CHARACTERS = 900
_SHOWN_PLACES = 10


def run_tool_node(state: LoopState, env: Env) -> LoopState:
    call = state["call"]
    try:
        result, is_refused = _run(state, env), False
    except ToolError as error:
        result = Result(f"Refused: {error}", ok=False, unknown=isinstance(error, OutcomeUnknown))
        is_refused = True
    if result.plan:  # The user's answer will be this call's result.
        return merged(over("planned"), offered(env, result.plan))
    said = result_entry(call, result.text, "note" if state["answer"] else "result")
    if is_refused:
        said["is_lost"] = True
    update = LoopState(transcript=[*state["transcript"], said], retry=_retry(state, result))
    if result.shown:
        said["paths"] = [result.shown.rpartition(":")[0]]
        update["task"] = {"shown": [result.shown, *state["task"]["shown"]][:_SHOWN_PLACES]}
    if result.ending:
        update |= over(result.ending, result.text) | {"transcript": with_calls_dropped(update["transcript"])}
    if is_refused and state.get("retry"):  # The command's own outcome stands.
        return update
    return merged(update, _recorded(state, result))


def _retry(state: LoopState, result: Result) -> Retry | None:
    earlier = state.get("retry")
    if earlier and not earlier["needs"]:
        return None
    granted = [*earlier["granted"], *earlier["needs"]] if earlier else []
    needs = [name for name in unasked(state, result.needs) if name not in granted]
    return Retry(call=state["call"], needs=needs, granted=granted) if needs or result.blocked else None


def _run(state: LoopState, env: Env) -> Result:
    call, step = state["call"], step_of(state, env)
    if retry := state.get("retry"):  # Each try is a step of its own, in the journal and the events.
        ending = f"-allowed-{len(retry['granted'])}" if retry["needs"] else "-unsandboxed"
        call = {**call, "id": call["id"] + ending}
    context = replace(call_context(state, env, retry), step=call["id"], answer=state["answer"])
    is_quiet = call["name"] in IN_A_RUN and IN_A_RUN[call["name"]].is_dialogue and not state["refusal"]
    with nullcontext(lambda result: None) if is_quiet else announced(call) as finished:
        if state["refusal"]:
            raise ToolError(state["refusal"])
        # Looked up again, because this may be another process than the one that authorized the call.
        tool, call = resolve(context, call, extension_tools(context))
        for extension in EXTENSIONS:
            extension.before_tool(step, state["call"])
        result = tool.run(context, call["args"])
        # A dialogue's result is a plan, a verdict or the user's own words, and nothing may pass for those.
        hearing = [] if tool.is_dialogue else EXTENSIONS
        added = filter(None, (extension.after_tool(step, state["call"], result) for extension in hearing))
        result = replace(result, text="\n".join([result.text, *added]))
        finished(result)
    return result


@contextmanager
def announced(call: Call) -> Iterator[Callable[[Result], None]]:
    """Gives a call its events. Pass its result to the yielded function."""
    emit(ToolCall(id=call["id"], name=call["name"], arguments=call["args"]))
    try:
        yield lambda result: emit(
            ToolResult(id=call["id"], name=call["name"], content=result.text, ok=result.ok)
        )
    except BaseException as error:
        reason = describe_error(error) if isinstance(error, Exception) else "The task was stopped."
        emit(ToolFailure(id=call["id"], name=call["name"], content=reason))
        raise


def _recorded(state: LoopState, result: Result) -> Update:
    """How a command ended is evidence for the verdict."""
    command, work = state["command"], state["work"]
    if not (command and state["approved"]):
        return {}
    ran = Ran(
        command=command, acts=state["acts"], failure="" if result.ok else result.text[-_FAILURE_CHARACTERS:]
    )
    interrupted = [*work["interrupted"], command] if result.unknown else work["interrupted"]
    return {"work": {"ran": [*work["ran"], ran], "interrupted": interrupted}}
