"""Opens the turn in the transcript, and chooses the route."""

from ...core.llm import current_model
from ...core.output import essentials
from ...core.scope import emit, notify
from ...core.tokens import shorten
from ...prompts.fork import fitted
from ...prompts.transcript import contents, entry, split_last_turn
from ...schemas.events import Route
from ...services import intent
from ...services.codebase_indexer import scale_warning
from ...services.supervisor import route
from ...services.turns import before_turn
from ..forks import side_fork, tools_of
from ..runtime import ask, run_context, show_stage
from ..state import AgentState, Update, ended, merged
from ..views import root_of, workspace_of


def supervisor_node(state: AgentState) -> Update:
    show_stage("routing")
    model, request = current_model(), state["task"]["request"]
    earlier, (_, *notes) = split_last_turn(state["transcript"])
    room = model.window // 4 // max(len(contents(notes, "output")), 1)
    notes = [
        entry("output", essentials(each["content"], room)) if each["kind"] == "output" else each
        for each in notes
    ]
    tasks = [each for each in contents(earlier, "request") if not intent.is_small_talk(each)]
    known = before_turn(workspace_of(state), model, earlier)
    opening = [*known, entry("request", shorten(request, model.window // 4)), *notes]
    transcript = fitted(opening, tools_of(state), model.window).transcript
    fork = side_fork(merged(state, {"transcript": transcript}))
    routing = route(request, fork, tasks[-1] if tasks else "", run_context().get("task_type"))
    items = intent.items_meant(request, contents(earlier, "answer"))
    task = "\n".join([request, "That is:", *items]) if items else routing.task
    text = shorten(task, model.window // 4)
    if text != task:
        notify("The task is too long for this model's window, so the model sees only its start and end.")
    emit(Route(task_type=routing.task_type, reasoning=routing.reasoning, task=text))
    if not model.reads_history:
        # It cannot work out from the earlier turns what "the same" means.
        transcript = [*split_last_turn(transcript)[0], entry("request", text), *notes]
    return {
        "task_type": routing.task_type,
        "task": {"text": text, "needs_code": routing.needs_code},
        "transcript": transcript,
    }


def admit_node(state: AgentState) -> Update:
    """Refuses what cannot work here, and asks before indexing a folder that is no project."""
    if state["status"]:
        return {}
    if state["task_type"] != "analysis":
        workspace_of(state).require_writable()
    warning = scale_warning(root_of(state)) if state["task"]["needs_code"] else None
    if warning and not ask("trust", f"{warning} Index it?", grantable=False).approved:
        return ended("rejected", f"{warning} Start in a project, or run `mini-cursor index`.")
    return {}
