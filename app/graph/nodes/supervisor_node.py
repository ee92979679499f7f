"""Opens the turn in the transcript, and chooses the route."""

from dataclasses import replace

from ...core.errors import ToolError
from ...core.scope import emit, notify
from ...core.tokens import shorten
from ...extensions import EXTENSIONS
from ...prompts.fork import fitted
from ...prompts.transcript import entry, split_last_turn
from ...schemas.events import Route
from ...services.codebase_indexer import scale_warning
from ...services.supervisor import route
from ...services.turns import opened_turn
from ..env import Env
from ..state import AgentState, Update, ended, merged
from .toolbox import announce_shrinking, fork_of, offered_tools, step_of


def supervisor_node(state: AgentState, env: Env) -> Update:
    env.show_stage("routing")
    request, window = state["task"]["request"], env.model.window
    try:
        added = [extension.before_task(step_of(state, env), request) for extension in EXTENSIONS]
    except ToolError as error:
        return _blocked(state, str(error))
    shown = shorten(request, window // 4)
    if shown != request:
        notify("The task is too long for this model's window, so the model sees only its start and end.")
    opened = opened_turn(
        env.workspace, window, state["transcript"], shown, uses_tools=state["run"]["uses_tools"]
    )
    opened += [entry("event", text) for text in added if text]
    transcript = fitted(opened, offered_tools(state, env), window).transcript
    announce_shrinking(state, env, opened, transcript)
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


def _blocked(state: AgentState, reason: str) -> Update:
    """The model does not see the request in a later turn either."""
    earlier, _ = split_last_turn(state["transcript"])
    return merged(ended("rejected", reason), {"transcript": [*earlier, entry("request", "(withheld)")]})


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
