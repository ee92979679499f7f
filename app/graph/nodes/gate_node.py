"""Decides whether the next tool call may run, and asks if it must. It runs nothing itself."""

import json
from collections.abc import Sequence

from ...core import trust
from ...core.errors import ToolError
from ...core.scope import current_scope, notify
from ...schemas.approval import Answer
from ...services import intent
from ...services.added_tool import AddedTool
from ...services.evidence import weakenings
from ...services.shell import judge, sandbox_problem
from ...services.transcript import Call
from ...services.workspace import Change, FileChange, current_workspace, is_protected, protected_in
from ...tools.added import OTHER
from ...tools.calls import READING, SHELL, WEB, preview
from ...tools.offer import admitted, unwrapped
from ..runtime import ask, run_context
from ..state import AgentState, Update
from ..views import checks_of, plan_of
from .approval_node import UNTRACKED

TOOL_RULE = "tool:"
"""Before an added tool's name, where that is kept among commands."""
_TOPIC = "command"


def gate_node(state: AgentState) -> Update:
    first, *rest = state["calls"]
    try:
        call = unwrapped(first, writing=state["approved"])
        if call["name"] == OTHER:
            return {"refusal": ""}
        call, added = admitted(call, writing=state["approved"])
        update = _permit(state, call, added)
    except ToolError as error:
        return {"refusal": str(error)}
    return {"refusal": "", "calls": [call, *rest]} | update


def _permit(state: AgentState, call: Call, added: AddedTool | None) -> Update:
    if added:
        return {} if added.read_only else _permit_added(state, call, added)
    if call["name"] in (*READING, WEB):
        return {}
    return _permit_command(state, call) if call["name"] == SHELL else _permit_write(state, call)


def _permit_added(state: AgentState, call: Call, tool: AddedTool) -> Update:
    root, rules = current_scope().root, run_context().get("command_rules", [])
    rule, lasting = TOOL_RULE + tool.name, f"{tool.name} {tool.origin}"
    shown = json.dumps(call["args"], ensure_ascii=False)
    about = f"Tool {tool.name} from {tool.source}, with no sandbox: {shown}"
    about += "" if current_workspace().tracks_commands() else f"\n{UNTRACKED}"
    if rule in state["unknown_commands"]:
        warning = "An earlier call to it was interrupted, and may have run in part or in full."
    elif tool.destructive:
        warning = "Its server marks it as destructive."
    elif guarded := _protected_files(state, shown):
        warning = f"It may change {', '.join(guarded)}."
    elif state["each_edit"]:
        warning = "It may change files."
    elif rule in rules or trust.decision(root, "tool", lasting):
        return {}
    else:
        summary = f"{about}\nRun it? `conversation` and `always` allow any call to {tool.name}."
        return _ask_with_rule(state, summary, rule, ("tool", lasting))
    answer = ask("command", f"{about}\n{warning}\nRun it?", grantable=False)
    if not answer.approved:
        return _refused(state, answer, warning)
    return {"writable": [*state["writable"], *_protected_files(state, shown)]}


def unasked_weakenings(
    state: AgentState, changes: Sequence[Change], renames: dict[str, str]
) -> dict[str, str]:
    """Judged against the files as the run found them: a test that it wrote is its own to correct."""
    first = {change.path: change.before for change in current_workspace().changes()}
    overall = [FileChange(each.path, first.get(each.path, each.before), each.after, "") for each in changes]
    found = weakenings(overall, renames)
    return {path: reason for path, reason in found.items() if path not in state["tests_to_update"]}


def _permit_write(state: AgentState, call: Call) -> Update:
    changes = preview(call)
    renames = _renames(state, call)
    weakening = unasked_weakenings(state, changes, renames)
    beyond = [change.path for change in changes if change.path not in state["writable"]]
    if not beyond and not weakening and not state["each_edit"]:
        return {"renames": renames}
    reasons = [f"Not in the plan: {', '.join(beyond)}."] if beyond else []
    reasons += [f"This changes what the tests check: {reason}." for reason in weakening.values()]
    grantable = not (weakening or state["each_edit"] or any(map(is_protected, beyond)))
    diff, paths = "".join(change.diff for change in changes), ", ".join(change.path for change in changes)
    answer = ask(
        "write", "\n".join([*reasons, f"Allow this edit to {paths}?"]), grantable=grantable, diff=diff
    )
    if not answer.approved:
        return _refused(state, answer, " ".join(reasons))
    if not answer.by_person:
        notify(f"Also changing {', '.join(beyond)}, beyond the plan.")
    return {
        "renames": renames,
        "writable": [*state["writable"], *beyond],
        "tests_to_update": [*state["tests_to_update"], *weakening],
    }


def _renames(state: AgentState, call: Call) -> dict[str, str]:
    pairs = [intent.rename_in(state["request"])]
    if call["name"] == "rename_symbol":
        pairs.append((call["args"]["name"], call["args"]["new_name"]))
    return state["renames"] | {
        old.rpartition(".")[2].partition(":")[0]: new for old, new in filter(None, pairs)
    }


def _permit_command(state: AgentState, call: Call) -> Update:
    command, root = call["args"]["command"], current_scope().root
    rules = run_context().get("command_rules", [])
    verdict = judge(command, root, rules)
    if verdict.kind == "denied":
        raise ToolError(f"The command was not run: {verdict.reason}.")
    is_planned = command in plan_of(state).commands
    guarded = [] if verdict.kind == "read_only" else _protected_files(state, command)
    if call.get("unsandboxed"):
        warning = (
            "It failed in the sandbox, which hides the network and services. This would run it with none."
        )
    elif command in state["unknown_commands"]:
        warning = "It was interrupted before, and may have run in part or in full."
    elif verdict.kind == "destructive":
        warning = f"It is destructive: {verdict.reason}."
    elif guarded and not (is_planned and state["seen_by_person"]):
        warning = f"It may change {', '.join(guarded)}."
    elif verdict.kind != "ask" or is_planned or trust.decision(root, _TOPIC, verdict.rule):
        return {"writable": [*state["writable"], *guarded]}
    elif any(command == check.command for check in checks_of(state)):
        return {}
    else:
        summary = f"{_about(command, False)}\nRun it? `conversation` and `always` also allow: {verdict.rule}"
        return _ask_with_rule(state, summary, verdict.rule, (_TOPIC, verdict.rule))
    answer = ask(
        "command", f"{_about(command, bool(call.get('unsandboxed')))}\n{warning}\nRun it?", grantable=False
    )
    return (
        {"writable": [*state["writable"], *guarded]} if answer.approved else _refused(state, answer, warning)
    )


def _ask_with_rule(state: AgentState, summary: str, rule: str, lasting: tuple[str, str]) -> Update:
    """`rule` is kept for the conversation; `lasting` is the topic and key under which it is kept for good."""
    answer = ask("command", summary, grantable=True, options=["once", "conversation", "always"])
    if answer.option == "always":
        trust.decide(current_scope().root, *lasting, trusted=True)
    if answer.option == "conversation":
        run_context().get("command_rules", []).append(rule)
    return {} if answer.approved else _refused(state, answer, "")


def _about(command: str, unsandboxed: bool) -> str:
    where = "with no sandbox" if unsandboxed or sandbox_problem() else "in a sandbox"
    return f"Command, {where}: {command}" + (
        "" if current_workspace().tracks_commands() else f"\n{UNTRACKED}"
    )


def _protected_files(state: AgentState, command: str) -> list[str]:
    return [path for path in protected_in(command) if path not in state["writable"]]


def _refused(state: AgentState, answer: Answer, reason: str) -> Update:
    who = (
        "The user refused."
        if answer.by_person
        else "It needs a person's approval, and there is nobody to ask."
    )
    notes = [*state["notes"], answer.note] if answer.note else state["notes"]
    refusal = " ".join(filter(None, [reason, who, answer.note]))
    return {"refusal": refusal, "notes": notes, "user_refused": state["user_refused"] or answer.by_person}
