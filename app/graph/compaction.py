"""Has the model sum up a conversation, between two tasks."""

from collections.abc import Iterator, Sequence

from ..core.chat import Request
from ..core.errors import ModelError
from ..core.llm import current_model
from ..core.scope import current_scope
from ..core.tokens import shorten
from ..extensions import EXTENSIONS
from ..project.workspace import Workspace
from ..prompts import stages
from ..prompts.fork import Fork
from ..prompts.transcript import PROJECT, entry, sections
from ..schemas.transcript import Entry
from ..services.turns import runs_in
from ..tools.tool import ToolContext
from .reading_ahead import WorksWithoutTools, next_turn

_FOCUS_TOKENS = 500


def compacted(transcript: Sequence[Entry], focus: str, works_without_tools: WorksWithoutTools) -> list[Entry]:
    """The transcript that replaces this one. It ends with the summary."""
    scope, model = current_scope(), current_model()
    context = ToolContext(Workspace(scope.root), scope.settings, model.window, conversation=scope.owner)
    for extension in EXTENSIONS:
        extension.before_compact(context, "manual")
    (*earlier, _), tools = next_turn(transcript, works_without_tools)
    fork, request = Fork(model, earlier, "", tools=tools), Request(model.window // 8)
    wish = sections(("Above all, keep", shorten(focus, _FOCUS_TOKENS)))
    reply = fork.ask_in_words(request, stages.SUM_UP, wish)
    if reply.cut_off or reply.bad_call or reply.calls or not reply.text.strip():
        raise ModelError("The model gave no whole summary, so the conversation is as it was. Try again.")
    project = [each for each in earlier if each["kind"] in PROJECT]
    return [*project, *_undo_marks(earlier), entry("summary", reply.text.strip())]


def _undo_marks(transcript: Sequence[Entry]) -> Iterator[Entry]:
    """An entry with no text for each run that changed files, so that a later undo is still told."""
    for run, (request, is_applied) in runs_in(transcript).items():
        yield Entry(kind="event", content="", run_id=run, request=request, is_applied=is_applied)
