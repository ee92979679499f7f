"""The model's turn in the agent's loop."""

from ...core.ahead import is_rehearsing
from ...core.chat import Completion, Request, complete
from ...core.errors import ToolsUnsupported
from ...core.llm import give_up_tools
from ...core.scope import notify
from ...core.tokens import shorten
from ...extensions import EXTENSIONS
from ...prompts import stages
from ...prompts.fork import fitted, prompt
from ...prompts.transcript import contents, entry, split_last_turn, told
from ...schemas.task import Ending
from ...schemas.transcript import Call, Entry
from ...services.circles import Circles, watch
from ...services.turns import forget_cut_files
from ...tools.tool import Schema
from ..env import Env
from ..limits import ask_to_go_on
from ..state import AgentState, Retry, merged
from ..steering import unread_steering
from .toolbox import announce_shrinking, offered_tools, step_of


class LoopState(AgentState, total=False):
    """The loop's private keys."""

    is_over: bool
    is_errand: bool
    """This loop is a sub-agent's. Its last reply does not end the task."""
    circles: Circles
    was_reminded: bool
    call: Call
    """The call that `authorize` has judged."""
    refusal: str
    answer: str
    """The user's answer to the call's own question."""
    command: str
    acts: bool
    """With `command`, what to record of the call."""
    retry: Retry | None


def judged_call(call: Call, refusal: str = "") -> LoopState:
    """What `run_tool` is given for a call."""
    return {"call": call, "refusal": refusal, "answer": "", "command": "", "acts": False}


def over(ending: Ending, text: str = "") -> LoopState:
    return {"is_over": True, "work": {"ending": ending, "text": text}}


def model_node(state: LoopState, env: Env, instruction: str, reminder: str) -> LoopState:
    if state["work"]["is_scripted"]:
        _after_model(state, env, entry("reply"))
        return over("done")
    circles = watch(state.get("circles"), state["transcript"], env.workspace.version())
    if circles["is_stalled"]:
        notify("The model keeps repeating itself, so it is stopped.")
        return over("stalled")
    allowance = merged(LoopState(), ask_to_go_on(state, env))
    if allowance.get("status"):
        return allowance
    tools = offered_tools(state, env)
    transcript = _to_read(state, env, tools, instruction, stages.REPEATING if circles["needs_nudge"] else "")
    try:
        reply = _reply_to(env, transcript, tools)
    except ToolsUnsupported:
        if not tools:
            raise
        give_up_tools()
        return merged(over("no_tools"), {"run": {"uses_tools": False}})
    update = _after_reply(merged(state, {"transcript": transcript}), env, reply, reminder)
    return merged(LoopState(circles=circles), allowance, update)


def rehearse_step(state: AgentState, env: Env, instruction: str) -> None:
    """Asks the model what the loop's first step would ask it, and acts on nothing."""
    tools = offered_tools(state, env)
    _reply_to(env, _to_read(state, env, tools, instruction, ""), tools)


def _reply_to(env: Env, transcript: list[Entry], tools: list[Schema]) -> Completion:
    request = Request(env.model.window, env.model.tool_temperature, think=True, tools=tools, show=True)
    return complete(prompt(transcript, tools), request)


def _to_read(state: AgentState, env: Env, tools: list[Schema], instruction: str, nudge: str) -> list[Entry]:
    """The transcript with what the harness has to say, within the window."""
    transcript = state["transcript"]
    if instruction and instruction not in contents(split_last_turn(transcript)[1], "instruction"):
        transcript = told(transcript, "instruction", instruction)
    # Extensions see the shortened transcript, so that they can say again what it has just lost.
    transcript = _shortened(state, env, tools, transcript)
    step = step_of(merged(state, {"transcript": transcript}), env)
    texts = list(filter(None, [nudge, *(extension.before_model(step) for extension in EXTENSIONS)]))
    for text in texts:
        transcript = told(transcript, "event", text)
    return _shortened(state, env, tools, transcript) if texts else transcript


def _shortened(state: AgentState, env: Env, tools: list[Schema], transcript: list[Entry]) -> list[Entry]:
    kept = fitted(transcript, tools, env.model.window, lambda: _changed_files(state, env)).transcript
    if not is_rehearsing():
        forget_cut_files(env.workspace, transcript, kept)
    announce_shrinking(state, env, transcript, kept)
    return kept


def _changed_files(state: AgentState, env: Env) -> list[str]:
    return [change.path for change in env.workspace.changes()] if state["approved"] else []


def _after_reply(state: LoopState, env: Env, reply: Completion, reminder: str) -> LoopState:
    transcript = state["transcript"]
    if reply.bad_call or (reply.cut_off and state["run"]["uses_tools"]):
        notify("The model's reply was cut off or could not be read, so it is asked again.", once=True)
        why = stages.BAD_CALL.format(reason=reply.bad_call) if reply.bad_call else stages.CUT_OFF
        lost = Entry(kind="reply", content=shorten(reply.text, 100), is_lost=True)
        return {"transcript": [*transcript, lost, entry("event", why)]}
    if reply.cut_off:
        notify("The reply was cut off: it filled the window, or repeated itself.")
    said = Entry(kind="reply", content=reply.text, calls=reply.calls if state["run"]["uses_tools"] else [])
    if env.model.reasoning_back:
        said["reasoning"] = reply.reasoning
    if state.get("is_errand"):
        ending = LoopState() if said["calls"] else over("done", reply.text.strip())
        return merged(ending, {"transcript": [*transcript, said]})
    more = [entry("event", text) for text in _after_model(state, env, said)]
    update = LoopState(transcript=[*transcript, said, *more])
    # The user may have typed while the model was writing its last words.
    if said["calls"] or more or unread_steering(state, env):
        return update
    if reminder and not state.get("was_reminded"):
        return {"transcript": [*transcript, said, entry("event", reminder)], "was_reminded": True}
    return merged(update, over("done", reply.text.strip()))


def _after_model(state: LoopState, env: Env, reply: Entry) -> list[str]:
    step = step_of(state, env)
    return list(filter(None, (extension.after_model(step, reply) for extension in EXTENSIONS)))
