"""Runs the agent's own nodes as a sub-agent, inside one tool call.

It keeps no checkpoints: it changes nothing, so a resumed task simply starts it again.
"""

from dataclasses import replace
from typing import Any

from ...core.errors import ToolError
from ...core.scope import Scope, check_cancelled, entered
from ...project.workspace import Workspace
from ...prompts import stages
from ...prompts.transcript import PROJECT, entry, pending_calls
from ...schemas import events
from ...schemas.approval import Answer
from ...schemas.transcript import Call
from ...tools.errand import Errand
from ...tools.registry import resolve
from ..env import Env
from ..limits import limit_reached
from ..nodes.answer_node import answer_now
from ..nodes.authorize_node import authorize_node
from ..nodes.model_node import LoopState, judged_call, model_node
from ..nodes.run_tool_node import run_tool_node
from ..nodes.toolbox import fork_of, tool_context
from ..state import AgentState, fresh_state, merged

_READ_ONLY = "A sub-agent can only read, search and run read-only commands. Report what you found."


class _UnrecordedReads(Workspace):
    """What a sub-agent reads gives the main agent no right to overwrite a file, and takes none away."""

    def mark_seen(self, path: str, whole: bool, lines: range = range(0)) -> None:
        return None

    def mark_unread(self, path: str) -> None:
        return None


class _ErrandEnv(Env):
    @property
    def workspace(self) -> Workspace:
        return _UnrecordedReads(self.scope.root, self.scope.run_id)

    def ask(self, *question: Any, **details: Any) -> Answer:
        return Answer(approved=False, by_person=False)


def run_errand(main: AgentState, main_env: Env, errand: Errand) -> str:
    """The sub-agent's report. Raises ToolError if it has none."""
    # With the same start as the main transcript, the server need not read that part again.
    project = [each for each in main["transcript"] if each["kind"] in PROJECT]
    begun: AgentState = {
        "run": main["run"],
        "task": {"request": errand.request},
        "transcript": [*project, entry("request", errand.request)],
    }
    state = merged(LoopState(is_errand=True), fresh_state(), begun)
    with entered(_scope_of(errand, main_env.scope)) as scope:
        env = _ErrandEnv(scope, main_env.context)
        for steps_left in reversed(range(errand.most_steps)):
            _require_allowance(state, env)
            instruction = errand.instruction if steps_left else stages.ANSWER_NOW
            state = merged(state, model_node(state, env, instruction, ""))
            while pending_calls(state["transcript"]):
                state = _after_call(state, env, errand)
            if state.get("is_over"):
                break
        if not (report := state["work"]["text"]):
            _require_allowance(state, env)
            # The last step asked for the report with the tools in place, so this asks without them.
            report = answer_now(replace(fork_of(state, env), tools=()))
    if not report:
        raise ToolError("The sub-agent gave no report. Look for yourself.")
    return report


def _scope_of(errand: Errand, main: Scope) -> Scope:
    """A sub-agent shares the task's usage and its Stop, and owns none of the conversation's processes."""

    def relay(event: events.Event) -> None:
        if isinstance(event, events.ToolCall | events.ToolResult | events.ToolFailure):
            main.emit(event.model_copy(update={"parent": errand.call_id}))
        elif isinstance(event, events.Notice):
            main.emit(events.Notice(content=f"Sub-agent: {event.content}"))
        elif not isinstance(event, events.Message):  # The sub-agent's words are only the call's result.
            main.emit(event)

    return replace(main, emit=relay, said=set(main.said), owner="")


def _require_allowance(state: LoopState, env: Env) -> None:
    """The main agent's next step asks the user whether the task goes on."""
    check_cancelled()
    if limit := limit_reached(state, env):
        raise ToolError(f"The sub-agent was stopped. {limit}")


def _after_call(state: LoopState, env: Env, errand: Errand) -> LoopState:
    check_cancelled()
    call = pending_calls(state["transcript"])[0]
    try:
        _require_read_only(state, env, errand, call)
        judged = authorize_node(state, env)
    except ToolError as error:
        judged = judged_call(call, str(error))
    state = merged(state, judged)
    # A blocked command is not offered again, since nobody can be asked.
    return merged(state, run_tool_node(state, env)) | LoopState(retry=None)


def _require_read_only(state: LoopState, env: Env, errand: Errand, call: Call) -> None:
    if call["name"] not in errand.tools:
        raise ToolError(_READ_ONLY)
    # The project's trusted checks need no question, but they run its code.
    context = replace(tool_context(state, env), trusted_checks=list)
    tool, call = resolve(context, call)
    if tool.preview(context, call["args"]).effect != "reads":
        raise ToolError(_READ_ONLY)
