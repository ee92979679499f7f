"""Runs the tool call that the gate let through. Taken again after a crash, it repeats no edit or command."""

from ...core.errors import ToolError
from ...services.added_tool import OutcomeUnknown
from ...services.transcript import Call, signature, tool_turn
from ...services.workspace import current_workspace, describe
from ...tools.added import OTHER, earlier_result, run_added
from ...tools.calls import EDITING, READING, SHELL, WEB, announced, new_call, preview, tool_named
from ...tools.offer import admitted, look_up
from ...tools.shell import run_permitted
from ..state import AgentState, Update
from .gate_node import TOOL_RULE
from .tool_plan import noted

_REMEMBERED_CALLS = 12


def act_node(state: AgentState) -> Update:
    call, *rest = state["calls"]
    update: Update = {"calls": rest}
    try:
        with announced(call) as finished:
            if state["refusal"]:
                raise ToolError(state["refusal"])
            result, effects = _run(state, call)
            finished(result)
        update |= effects
    except ToolError as error:
        result = f"Refused: {error}"
        update |= _after_refusal(state, call, str(error))
        if isinstance(error, OutcomeUnknown):
            update["unknown_commands"] = [*state["unknown_commands"], TOOL_RULE + call["name"]]
    if state["stage"] == "tools" and not any(each.get("unsandboxed") for each in update["calls"]):
        asked = Call(id=call["id"].removesuffix("-unsandboxed"), name=call["name"], args=call["args"])
        update["transcript"] = [*state["transcript"], tool_turn(asked, result)]
        update["recent"] = [*update.get("recent", state["recent"]), signature(call)][-_REMEMBERED_CALLS:]
    return update


def _after_refusal(state: AgentState, call: Call, reason: str) -> Update:
    update: Update = {"stumbles": state["stumbles"] + 1}
    if call["name"] == SHELL and isinstance(command := call["args"].get("command"), str):
        update["commands"] = state["commands"] | {
            command: f"{state['commands'].get(command, '')}\n{reason}".strip()
        }
    update |= noted(state, call, reason[:300])
    if state["stage"] == "done":
        # The plan's later commands may depend on this one, and asking again would change nothing.
        update |= {"calls": [], "exhausted": call["name"] == SHELL}
    return update


def _run(state: AgentState, call: Call) -> tuple[str, Update]:
    if call["name"] == SHELL:
        return _command(state, call)
    if call["name"] == OTHER:
        return look_up(str(call["args"].get("name", "")), writing=state["approved"]), {}
    if call["name"] not in (*EDITING, WEB):
        return _added(state, call), noted(state, call, "")
    if call["name"] in (*READING, WEB):
        function = tool_named(call["name"]).func
        assert function is not None
        result = function(**call["args"])
        return result, {"shown": [*_place(call), *state["shown"]][:10]}
    workspace = current_workspace()
    with workspace.lock():
        result = workspace.outcome(call["id"])
        if result is None:
            changes = preview(call)
            if beyond := [change.path for change in changes if change.path not in state["writable"]]:
                raise ToolError(f"The files changed meanwhile, and this would now reach {', '.join(beyond)}.")
            workspace.apply(changes, step=call["id"])
            result = describe(changes)
    # After an edit, reading or testing again is no repetition. Making the same edit again is.
    edits = [each for each in state["recent"] if not any(f'["{name}"' in each for name in (*READING, SHELL))]
    return result, {"recent": edits}


def _added(state: AgentState, call: Call) -> str:
    if state["approved"] and (earlier := earlier_result(call)) is not None:
        return earlier
    # Looked up again, because this may be another process than the gate's.
    _, tool = admitted(call, writing=state["approved"])
    assert tool is not None
    return run_added(tool, call)


def _place(call: Call) -> list[str]:
    if call["name"] != "read_file":
        return []
    return [
        f"{current_workspace().relative(call['args']['path'])}:{max(1, call['args'].get('start_line', 1))}"
    ]


def _command(state: AgentState, call: Call) -> tuple[str, Update]:
    command, sandbox = call["args"]["command"], not call.get("unsandboxed")
    outcome = run_permitted(command, call["args"].get("timeout", 0), step=call["id"], sandbox=sandbox)
    update: Update = {"commands": state["commands"] | {command: "" if outcome.ok else outcome.text[-1000:]}}
    if outcome.unknown:
        update["unknown_commands"] = [*state["unknown_commands"], command]
    if outcome.blocked:
        again = new_call(SHELL, call["args"]) | {"id": f"{call['id']}-unsandboxed", "unsandboxed": True}
        update["calls"] = [again, *state["calls"][1:]]
    elif not outcome.ok and state["stage"] == "done":
        update["calls"] = []
    return outcome.text, update
