"""While the user types, has the server read all that will come before their next request."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from langchain_core.messages import BaseMessage

from ..core.chat import Request, prepared
from ..core.exchange import reply_chunks
from ..core.llm import current_model
from ..core.models.http import is_loopback
from ..core.models.profile import ModelProfile
from ..core.scope import current_scope
from ..core.settings import Settings
from ..project.workspace import Workspace
from ..prompts import supervisor
from ..prompts.fork import fitted, prompt
from ..prompts.transcript import entry
from ..schemas.transcript import Entry
from ..services.turns import opened_turn
from ..tools import registry
from ..tools.tool import Schema, ToolContext
from .nodes.toolbox import extension_tools

WorksWithoutTools = Callable[[ModelProfile, Settings], bool]
_STAND_IN = "..."
"""For the request, which has yet to be typed."""


def read_ahead(transcript: Sequence[Entry], works_without_tools: WorksWithoutTools) -> None:
    # The address comes first, since asking a server about its model may have it load the model.
    if not is_loopback(current_scope().settings.chat_url) or (model := current_model()).remote:
        return
    turn, tools = next_turn(transcript, works_without_tools)
    _have_read(prompt(fitted(turn, tools, model.window).transcript, tools), tools, think=True)
    if not tools:  # The route then has a prompt of its own, which comes first.
        _have_read(prompt([entry("request", _STAND_IN)], (), supervisor.RULES), (), think=False)


def next_turn(
    transcript: Sequence[Entry], works_without_tools: WorksWithoutTools
) -> tuple[list[Entry], list[Schema]]:
    """The transcript up to the next request, which is its last entry, and the tools that go with it."""
    scope, model = current_scope(), current_model()
    workspace, uses_tools = Workspace(scope.root), not works_without_tools(model, scope.settings)
    context = ToolContext(workspace, scope.settings, model.window)
    tools = registry.offered(scope.settings, model.window, extension_tools(context)) if uses_tools else []
    request = entry("request", _STAND_IN)
    turn = opened_turn(workspace, model.window, [*transcript, request], _STAND_IN, uses_tools=uses_tools)
    return turn, tools


def _have_read(messages: Sequence[BaseMessage], tools: Sequence[Schema], *, think: bool) -> None:
    """A server keeps the prompt of a reply of one token like any other."""
    messages, request, model = prepared(messages, Request(1, think=think, tools=tools))
    for _ in reply_chunks(messages, replace(request, max_tokens=1), model, 0):
        pass
