"""Decides whether the next tool call may run, and asks if it must. It runs nothing itself."""

from ...core.errors import ToolError
from ...core.llm import current_model
from ...core.scope import current_scope
from ...project.checks import runs_tests_of
from ...project.shell import judge, only_runs
from ...schemas.transcript import Call
from ...services.codebase_indexer import scale_warning
from ...tools.added import OTHER
from ...tools.added_tool import AddedTool
from ...tools.calls import READING, SHELL, WEB
from ...tools.dialogue import ASK, CONCLUDE, PROCESS
from ...tools.offer import admitted, unwrapped
from ..runtime import ask
from ..state import Update, ended, merged
from ..views import root_of, with_note
from .consent_node import trusted_checks
from .model_node import LoopState
from .permissions import Decision, permit_added, permit_command, permit_write


def gate_node(state: LoopState) -> LoopState:
    first, *rest = state["loop"]["calls"]
    try:
        call = unwrapped(first)
        if call["name"] == OTHER:
            return {"refusal": ""}
        call, added = admitted(call)
        decision = _decide(state, call, added)
    except ToolError as error:
        return {"refusal": str(error)}
    return merged(LoopState(refusal=decision.refusal, loop={"calls": [call, *rest]}), decision.update)


def _decide(state: LoopState, call: Call, added: AddedTool | None) -> Decision:
    """Raises ToolError for what this stage may not do."""
    name = call["name"]
    if name == ASK:
        return Decision(_put_question(state, call["args"]["question"]))
    if name == CONCLUDE:
        _require_possible(state, call["args"]["outcome"])
        return Decision({})
    if name == "search_code" and not state["task"]["needs_code"]:
        _require_index_allowed(state)
    if name in (*READING, WEB, PROCESS) or (added and added.read_only):
        return Decision({})
    if name == SHELL and _only_looks(state, call):
        return Decision({})
    _require_stage_allows(state, name)
    if added:
        return permit_added(state, call, added)
    return permit_command(state, call) if name == SHELL else permit_write(state, call)


def _put_question(state: LoopState, question: str) -> Update:
    if state["task"]["has_asked"]:
        raise ToolError("You have had your one question. Go on with what you know.")
    if state["loop"]["purpose"] in ("report", "rerun"):
        raise ToolError("The commands have run. Put any question at the end of your report.")
    answer = ask("clarify", question, grantable=False)
    if not answer.note:
        return unanswered(question)
    return merged(with_note(state, answer.note), {"task": {"has_asked": True}})


def unanswered(question: str) -> Update:
    return ended("rejected", f"The model needs to know: {question}")


def _require_possible(state: LoopState, outcome: str) -> None:
    if outcome != "change_wanted":
        return
    if state["loop"]["purpose"] != "answer":
        raise ToolError("This request is not being taken for a question. Go on with it.")
    if state["task"]["is_route_fixed"]:
        raise ToolError("The user chose to have an answer only. Say what would have to change.")


def _require_index_allowed(state: LoopState) -> None:
    if warning := scale_warning(root_of(state)):
        raise ToolError(f"{warning} The user has not allowed that.")


def _only_looks(state: LoopState, call: Call) -> bool:
    """A read-only command, or the project's trusted tests, all or some of them."""
    command, root = call["args"]["command"], root_of(state)
    if call.get("unsandboxed") or command in state["work"]["unknown_commands"]:
        return False
    kind = judge(command, root, current_scope().settings).kind
    if kind not in ("ask", "allowed"):
        return kind == "read_only"
    checks = trusted_checks(state)
    return only_runs(command, root, lambda words: any(runs_tests_of(check, words, root) for check in checks))


def _require_stage_allows(state: LoopState, name: str) -> None:
    purpose = state["loop"]["purpose"]
    if purpose == "answer":
        can_hand_over = current_model().explores and not state["task"]["is_route_fixed"]
        advice = f" If the user wants this done, call {CONCLUDE} with change_wanted." if can_hand_over else ""
        raise ToolError(f"The request was taken for a question, so only reading is allowed.{advice}")
    if not state["approved"]:
        raise ToolError("Until the user approves a plan, only reading is allowed. Put this in the plan.")
    if purpose == "report" or (purpose == "rerun" and name != SHELL):
        raise ToolError("The approved plan does not cover this. Tell the user what you would do.")
