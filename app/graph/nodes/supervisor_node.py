"""Opens the turn in the transcript, and chooses the route."""

from dataclasses import replace

from ...core.scope import emit, notify
from ...core.tokens import shorten
from ...prompts.fork import fitted
from ...schemas.events import Route
from ...services.codebase_indexer import scale_warning
from ...services.supervisor import route
from ...services.turns import opened_turn
from ..env import Env
from ..state import AgentState, Update, ended, merged
from .toolbox import fork_of, offered_tools


def supervisor_node(state: AgentState, env: Env) -> Update:
    env.show_stage("routing")
    request, window = state["task"]["request"], env.model.window
    shown = shorten(request, window // 4)
    if shown != request:
        notify("The task is too long for this model's window, so the model sees only its start and end.")
    opened = opened_turn(
        env.workspace, window, state["transcript"], shown, uses_tools=state["run"]["uses_tools"]
    )
    transcript = fitted(opened, offered_tools(state, env), window).transcript
    fork = fork_of(merged(state, {"transcript": transcript}), env)
    if not fork.tools:  # Nothing that follows would share this prompt's cache.
        fork = replace(fork, transcript=[], is_narrow=True)
    routing = route(fork, env.context.get("task_type"))
    emit(Route(task_type=routing.task_type, reasoning=routing.reasoning, task=shown))
    return {
        # The server may have refused the tools just now.
        "run": {"uses_tools": state["run"]["uses_tools"] and env.model.tools},
        "task_type": routing.task_type,
        "task": {"needs_code": routing.needs_code, "is_about_failing_tests": routing.is_about_failing_tests},
        "transcript": transcript,
    }


def admit_node(state: AgentState, env: Env) -> Update:
    """Refuses what cannot work here, and asks before indexing a folder that is no project."""
    if state["status"]:
        return {}
    if state["task_type"] != "analysis":
        env.workspace.require_writable()
    warning = scale_warning(env.root) if state["task"]["needs_code"] else None
    if warning and not env.ask("trust", f"{warning} Index it?", effect=None).approved:
        return ended("rejected", f"{warning} Start in a project, or run `mini-cursor index`.")
    return {}
