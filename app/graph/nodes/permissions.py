"""What an approved plan covers, and the question for an edit, a command or a tool that it does not."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ...core import trust
from ...core.errors import ToolError
from ...core.scope import current_scope, notify
from ...project.shell import judge, sandbox_problem
from ...project.workspace import Change, FileChange, protected, protected_in
from ...schemas.approval import Answer
from ...schemas.transcript import Call
from ...services import intent
from ...services.evidence import weakenings
from ...tools.added_tool import AddedTool
from ...tools.calls import preview
from ..runtime import ask, run_context
from ..state import AgentState, Update, merged
from ..views import baseline_of, checks_of, plan_of, root_of, with_note, workspace_of
from .tool_plan import TOOL_RULE

UNTRACKED = "This folder is too large for undo to cover all that a command changes."
_TESTS_NEED_LEAVE = (
    "--yes does not let a test's expectations change. MINI_CURSOR_UPDATE_TESTS=true lets a plan do that."
)
_TOPIC = "command"


class Decision(NamedTuple):
    update: Update
    refusal: str = ""


def permit_write(state: AgentState, call: Call) -> Decision:
    permit, changes, renames = state["permit"], preview(workspace_of(state), call), _renames(state, call)
    weakening = unasked_weakenings(state, changes, renames)
    beyond = [change.path for change in changes if change.path not in permit["writable"]]
    if not beyond and not weakening and not permit["each_edit"]:
        return Decision({"permit": {"renames": renames}})
    guarded = not_named_by_user(state, protected(root_of(state), beyond))
    unplanned = [path for path in beyond if path not in plan_of(state).files_to_change]
    reasons = [f"Not in the plan: {', '.join(unplanned)}."] if unplanned else []
    reasons += [f"Protected, and not named in the task: {', '.join(guarded)}."] if guarded else []
    reasons += [f"This changes what the tests check: {reason}." for reason in weakening.values()]
    grantable = not (weakening or permit["each_edit"] or guarded)
    diff, paths = "".join(change.diff for change in changes), ", ".join(change.path for change in changes)
    summary = "\n".join([*reasons, f"Allow this edit to {paths}?"])
    answer = ask("write", summary, grantable=grantable, diff=diff)
    if not answer.approved:
        if weakening and not answer.by_person:
            notify(_TESTS_NEED_LEAVE, once=True)
        return _refused(state, answer, " ".join(reasons))
    if not answer.by_person:
        notify(f"Also changing {', '.join(beyond)}, beyond the plan.")
    writable, tests = [*permit["writable"], *beyond], [*permit["tests_to_update"], *weakening]
    return Decision({"permit": {"renames": renames, "writable": writable, "tests_to_update": tests}})


def not_named_by_user(state: AgentState, guarded: Mapping[str, str]) -> list[str]:
    """Of protected files, each with its protected name, those that `--yes` does not cover."""
    # Not the task's `text`, which a model may have reworded.
    task = state["task"]
    words = "\n".join([task["request"], *(note for note in task["notes"] if note not in task["steered"])])
    withheld = []
    for path, name in guarded.items():
        # `ci.yml` is enough, unless it is another file's whole path. `build` is only a word.
        short = path.rpartition("/")[2]
        is_clear = "." in short and not (root_of(state) / short).exists()
        if not intent.names_file(words, path, name, *([short] if is_clear else [])):
            withheld.append(path)
    return withheld


def unasked_weakenings(
    state: AgentState, changes: Sequence[Change], renames: dict[str, str]
) -> dict[str, str]:
    """Judged against the files as the run found them: a test that it wrote is its own to correct."""
    first = {change.path: change.before for change in workspace_of(state).changes()}
    overall = [FileChange(each.path, first.get(each.path, each.before), each.after, "") for each in changes]
    found = weakenings(
        overall, renames, [test for each in baseline_of(state).values() for test in each.tests]
    )
    return {path: reason for path, reason in found.items() if path not in state["permit"]["tests_to_update"]}


def _renames(state: AgentState, call: Call) -> dict[str, str]:
    pairs = [intent.rename_in(state["task"]["request"])]
    if call["name"] == "rename_symbol":
        pairs.append((call["args"]["name"], call["args"]["new_name"]))
    short = {old.rpartition(".")[2].partition(":")[0]: new for old, new in filter(None, pairs)}
    return state["permit"]["renames"] | short


def permit_command(state: AgentState, call: Call) -> Decision:
    command, root = call["args"]["command"], root_of(state)
    verdict = judge(command, root, current_scope().settings, run_context().get("command_rules", []))
    if verdict.kind == "denied":
        raise ToolError(f"The command was not run: {verdict.reason}.")
    is_planned = command in plan_of(state).commands
    guarded = {} if verdict.kind == "read_only" else _protected_files(state, command)
    about = _about_command(state, command, sandbox=not call.get("unsandboxed"))
    if call.get("unsandboxed"):
        warning = (
            "It failed in the sandbox, which hides the network and services. This would run it with none."
        )
    elif command in state["work"]["unknown_commands"]:
        warning = "It was interrupted before, and may have run in part or in full."
    elif verdict.kind == "destructive":
        warning = f"It is destructive: {verdict.reason}."
    elif not_named_by_user(state, guarded) and not (is_planned and state["permit"]["by_person"]):
        warning = f"It may change {', '.join(guarded)}."
    elif verdict.kind != "ask" or is_planned or trust.decision(root, _TOPIC, verdict.rule):
        return _allowed(state, guarded)
    elif any(command == check.command for check in checks_of(state)):
        return _allowed(state, [])
    else:
        summary = f"{about}\nRun it? `conversation` and `always` also allow: {verdict.rule}"
        return _ask_with_rule(state, summary, verdict.rule, (_TOPIC, verdict.rule), guarded)
    return _ask_with_warning(state, about, warning, guarded)


def permit_added(state: AgentState, call: Call, tool: AddedTool) -> Decision:
    root, rules = root_of(state), run_context().get("command_rules", [])
    rule, lasting = TOOL_RULE + tool.name, f"{tool.name} {tool.origin}"
    shown = json.dumps(call["args"], ensure_ascii=False)
    about = _with_undo_warning(state, f"Tool {tool.name} from {tool.source}, with no sandbox: {shown}")
    guarded = _protected_files(state, shown)
    if rule in state["work"]["unknown_commands"]:
        warning = "An earlier call to it was interrupted, and may have run in part or in full."
    elif tool.destructive:
        warning = "Its server marks it as destructive."
    elif guarded:
        warning = f"It may change {', '.join(guarded)}."
    elif state["permit"]["each_edit"]:
        warning = "It may change files."
    elif rule in rules or trust.decision(root, "tool", lasting):
        return _allowed(state, [])
    else:
        summary = f"{about}\nRun it? `conversation` and `always` allow any call to {tool.name}."
        return _ask_with_rule(state, summary, rule, ("tool", lasting))
    return _ask_with_warning(state, about, warning, guarded)


def _ask_with_warning(state: AgentState, about: str, warning: str, guarded: Iterable[str]) -> Decision:
    answer = ask("command", f"{about}\n{warning}\nRun it?", grantable=False)
    return _allowed(state, guarded) if answer.approved else _refused(state, answer, warning)


def _ask_with_rule(
    state: AgentState, summary: str, rule: str, lasting: tuple[str, str], guarded: Iterable[str] = ()
) -> Decision:
    """`rule` is kept for the conversation; `lasting` is the topic and key under which it is kept for good."""
    answer = ask("command", summary, grantable=True, options=["once", "conversation", "always"])
    if answer.option == "always":
        trust.decide(root_of(state), *lasting, trusted=True)
    if answer.option == "conversation":
        run_context().get("command_rules", []).append(rule)
    return _allowed(state, guarded) if answer.approved else _refused(state, answer, "")


def _about_command(state: AgentState, command: str, *, sandbox: bool) -> str:
    where = "in a sandbox" if sandbox and not sandbox_problem(current_scope().settings) else "with no sandbox"
    return _with_undo_warning(state, f"Command, {where}: {command}")


def _with_undo_warning(state: AgentState, about: str) -> str:
    return about if workspace_of(state).tracks_commands() else f"{about}\n{UNTRACKED}"


def _protected_files(state: AgentState, command: str) -> dict[str, str]:
    found = protected_in(root_of(state), command)
    return {path: name for path, name in found.items() if path not in state["permit"]["writable"]}


def _allowed(state: AgentState, guarded: Iterable[str]) -> Decision:
    return Decision({"permit": {"writable": [*state["permit"]["writable"], *guarded]}})


def _refused(state: AgentState, answer: Answer, reason: str) -> Decision:
    if not answer.by_person:
        return Decision({}, f"{reason} It needs a person's approval, and there is nobody to ask.".strip())
    update = merged(with_note(state, answer.note), {"permit": {"has_refused": True}})
    return Decision(update, f"{reason} The user refused. {answer.note}".strip())
