"""Runs the tool call that the gate let through. Taken again after a crash, it repeats no edit or command."""

import json

from ...core.errors import ToolError
from ...core.scope import current_scope
from ...core.tokens import shorten
from ...project.shell.background import background_of, in_background
from ...project.workspace import describe
from ...prompts.transcript import result_entry
from ...schemas.transcript import Call
from ...services.prompt_files import SKILL
from ...tools.added import OTHER, earlier_result, run_added
from ...tools.added_tool import OutcomeUnknown
from ...tools.calls import READING, SHELL, WEB, announced, new_call, preview, tool_named
from ...tools.dialogue import ASK, CONCLUDE, PROCESS
from ...tools.files import PROPOSALS
from ...tools.offer import admitted, look_up
from ...tools.processes import attend, start_process
from ...tools.shell import CommandOutcome, run_before_approval, run_permitted
from ..runtime import process_owner
from ..state import Update, merged
from ..views import workspace_of
from .model_node import LoopState
from .tool_plan import TOOL_RULE, noted

_REMEMBERED_CALLS = 12
_UNSANDBOXED = "-unsandboxed"


def act_node(state: LoopState) -> LoopState:
    call, *rest = state["loop"]["calls"]
    if call["name"] in (ASK, CONCLUDE) and not state["refusal"]:
        result, effects = _dialogue(call)
    else:
        result, effects = _announced_run(state, call)
    update = merged(LoopState(loop={"calls": rest}), effects)
    if any(each.get("unsandboxed") for each in update["loop"]["calls"]):
        return update
    asked: Call = {**call, "id": call["id"].removesuffix(_UNSANDBOXED)}
    recent = [*update.get("recent", state.get("recent", [])), _signature(call)]
    update["transcript"] = [*state["transcript"], result_entry(asked, result)]
    update["recent"] = recent[-_REMEMBERED_CALLS:]
    return update


def _dialogue(call: Call) -> tuple[str, LoopState]:
    if call["name"] == ASK:  # The gate has put the question, and added the answer as the user's own words.
        return "The user's answer follows.", {}
    return "Noted.", {"loop": {"calls": [], "end": call["args"]["outcome"], "text": call["args"]["reason"]}}


def _announced_run(state: LoopState, call: Call) -> tuple[str, LoopState]:
    try:
        with announced(call) as finished:
            if state["refusal"]:
                raise ToolError(state["refusal"])
            if call["name"] in (SHELL, PROCESS):
                outcome, effects = _command(state, call)
                finished(outcome.text, outcome.ok)
                return outcome.text, effects
            result, effects = _run(state, call)
            finished(result)
    except ToolError as error:
        return f"Refused: {error}", _after_refusal(state, call, error)
    return result, effects


def _after_refusal(state: LoopState, call: Call, error: ToolError) -> LoopState:
    update = merged(LoopState(stumbles=state.get("stumbles", 0) + 1), noted(state, call, str(error)[:300]))
    work, purpose = state["work"], state["loop"]["purpose"]
    if isinstance(error, OutcomeUnknown):
        unknown = [*work["unknown_commands"], TOOL_RULE + call["name"]]
        update = merged(update, {"work": {"unknown_commands": unknown}})
    command = call["args"].get("command")
    if call["name"] == SHELL and (purpose is None or call.get("unsandboxed")) and isinstance(command, str):
        failure = f"{work['commands'].get(command, '')}\n{error}".strip()
        update = merged(update, _tried(state, command, failure))
    if purpose is None:
        return merged(update, {"loop": {"calls": [], "end": "refused"}})
    if purpose == "explore" and call["name"] in PROPOSALS:
        # A model that tries to edit has seen enough.
        return merged(update, {"loop": {"calls": [], "end": "done"}})
    return update


def _run(state: LoopState, call: Call) -> tuple[str, LoopState]:
    if call["name"] == OTHER:
        return look_up(str(call["args"].get("name", ""))), {}
    if call["name"] in (*READING, WEB):
        return _read(state, call)
    if call["name"] in PROPOSALS:
        return _edit(state, call)
    return _added(state, call), merged(LoopState(), noted(state, call, ""))


def _read(state: LoopState, call: Call) -> tuple[str, LoopState]:
    function = tool_named(call["name"]).func
    assert function is not None
    result = function(**call["args"])
    if call["name"] != "read_file" or call["args"]["path"].startswith(SKILL):
        return result, {}
    path, line = workspace_of(state).relative(call["args"]["path"]), call["args"].get("start_line", 1)
    return result, {"found": {"shown": [f"{path}:{max(1, line)}", *state["found"]["shown"]][:10]}}


def _edit(state: LoopState, call: Call) -> tuple[str, LoopState]:
    workspace = workspace_of(state)
    with workspace.lock():
        result = workspace.outcome(call["id"])
        if result is None:
            changes = preview(workspace, call)
            if beyond := [each.path for each in changes if each.path not in state["permit"]["writable"]]:
                raise ToolError(f"The files changed meanwhile, and this would now reach {', '.join(beyond)}.")
            workspace.apply(changes, step=call["id"])
            result = describe(changes)
    # After an edit, reading or testing again is no repetition. Making the same edit again is.
    looks = tuple(f'["{name}"' for name in (*READING, SHELL, PROCESS))
    return result, {"recent": [each for each in state.get("recent", []) if not each.startswith(looks)]}


def _added(state: LoopState, call: Call) -> str:
    if state["approved"] and (earlier := earlier_result(workspace_of(state), call)) is not None:
        return earlier
    # Looked up again, because this may be another process than the gate's.
    _, tool = admitted(call)
    assert tool is not None
    return run_added(workspace_of(state), tool, call)


def _command(state: LoopState, call: Call) -> tuple[CommandOutcome, LoopState]:
    background = background_of(process_owner(state))
    if call["name"] == PROCESS:
        return attend(background, **call["args"]), {}
    command, sandbox = call["args"]["command"], not call.get("unsandboxed")
    timeout = call["args"].get("timeout", 0)
    workspace, settings = workspace_of(state), current_scope().settings
    network = background.network.entrance
    if lasting := in_background(command):
        outcome = start_process(background, workspace.root, settings, lasting, sandbox=sandbox)
    elif not state["approved"]:
        outcome = run_before_approval(workspace, settings, command, timeout, network)
    else:
        planned = state["permit"]["writable"]
        outcome = run_permitted(
            workspace,
            settings,
            command,
            timeout,
            step=call["id"],
            planned=planned,
            sandbox=sandbox,
            network=network,
        )
    if not state["approved"]:
        return outcome, {}
    update = merged(LoopState(), _tried(state, command, "" if outcome.ok else outcome.text[-1000:]))
    if outcome.unknown:
        update = merged(update, {"work": {"unknown_commands": [*state["work"]["unknown_commands"], command]}})
    if outcome.blocked:
        again = new_call(SHELL, call["args"]) | {"id": call["id"] + _UNSANDBOXED, "unsandboxed": True}
        update["loop"] = {"calls": [again, *state["loop"]["calls"][1:]]}
    elif not outcome.ok and state["loop"]["purpose"] is None:
        # The plan's later commands may depend on this one.
        update["loop"] = {"calls": []}
    return outcome, update


def _tried(state: LoopState, command: str, failure: str) -> Update:
    earlier = {each: text for each, text in state["work"]["commands"].items() if each != command}
    return {"work": {"commands": earlier | {command: failure}}}


def _signature(call: Call) -> str:
    return shorten(json.dumps([call["name"], call["args"]], sort_keys=True), 200)
