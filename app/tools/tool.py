"""The one record that describes a tool, and what its functions are given and give back."""

import inspect
import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import BaseModel, create_model

from ..core.settings import Settings
from ..core.titles import tool_title
from ..project.workspace import Workspace
from ..schemas.checks import Check
from ..schemas.plan import ExecutionPlan
from ..schemas.task import Effect, Ending
from ..services.permissions import Preview
from .errand import Errand
from .slim import slim_parameters
from .spellings import Arguments, meant

Schema = dict[str, Any]
BUILT_IN = "built-in"
UNKNOWN_WINDOW = 16_000
"""Assumed for a caller whose model we do not know."""


@dataclass(frozen=True)
class ToolContext:
    """The defaults are for a call from outside a run, which counts as approved."""

    workspace: Workspace
    settings: Settings
    window: int = UNKNOWN_WINDOW
    """The model's window, in tokens. Limits on a result are shares of it."""
    step: str | None = None
    """The call's id. The journal keeps its outcome, so that a resumed run does not repeat it."""
    is_approved: bool = True
    approved_plan: dict[str, Any] | None = None
    writable: Collection[str] | None = None
    """The files that the user has allowed to change. None allows all."""
    commands: Sequence[str] = ()
    """The commands that the user has allowed with a plan."""
    sandbox: bool = True
    """False when a blocked call runs again, and no host would help it."""
    hosts: Sequence[str] = ()
    """The hosts and local ports that the user has allowed for this call."""
    needs: Sequence[str] = ()
    """Those of `hosts` that the user has yet to be asked about."""
    check_hosts: Sequence[str] = ()
    process_owner: str = ""
    """The conversation or run that background processes belong to."""
    conversation: str = ""
    """As `process_owner`, but a sub-agent has it too."""
    is_errand: bool = False
    """The call is a sub-agent's."""
    run_errand: Callable[[Errand], str] | None = None
    """Runs a sub-agent, and returns its report. None outside a run, and for a sub-agent's own calls."""
    command_rules: Sequence[str] = ()
    trusted_checks: Callable[[], Sequence[Check]] = list
    answer: str = ""
    """The user's answer to the question in the call's preview."""


@dataclass(frozen=True)
class Result:
    text: str
    ok: bool = True
    blocked: bool = False
    """A command seems to have failed only because of the sandbox, or of a file too large for undo."""
    unknown: bool = False
    """The call was interrupted, and may have had its effect."""
    needs: Sequence[str] = ()
    """The hosts and local ports that the sandbox kept from a command that failed."""
    shown: str = ""
    """The `path:line` at which the text of a file starts."""
    ending: Ending | None = None
    """Ends the agent's loop."""
    plan: ExecutionPlan | None = None


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Schema
    effect: Effect
    function: Callable[..., Result | str]
    """Takes the context and the arguments. Raises ToolError to refuse."""
    parse: Callable[[ToolContext, Arguments], Arguments]
    """Gives the arguments in the function's own names and types. Raises ToolError."""
    previewer: Callable[..., Preview] | None = None
    """Takes what `function` takes, and changes nothing."""
    source: str = BUILT_IN
    """An MCP server's name or a Python file's, for a tool that the user added."""
    is_dialogue: bool = False
    """The tool speaks to the user or the harness. It cannot be disabled, and has no events of its own."""

    @property
    def schema(self) -> Schema:
        function = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}

    def preview(self, context: ToolContext, arguments: Arguments) -> Preview:
        if self.previewer:
            return self.previewer(context, **arguments)
        if self.effect != "runs":
            return Preview(self.effect)
        about = f"{tool_title(self.name)}: {json.dumps(arguments, ensure_ascii=False)}"
        return Preview("runs", command=f"tool:{self.name}", about=about, needs_plan=True)

    def run(self, context: ToolContext, arguments: Arguments) -> Result:
        result = self.function(context, **arguments)
        return Result(result) if isinstance(result, str) else result


def tool(
    effect: Effect,
    *,
    preview: Callable[..., Preview] | None = None,
    unlisted: Collection[str] = (),
    is_dialogue: bool = False,
) -> Callable[[Callable[..., Result | str]], Tool]:
    """Makes a tool of a typed function. The model reads its docstring.

    The `unlisted` arguments are accepted, but are not worth their room in every prompt.
    """

    def define(function: Callable[..., Result | str]) -> Tool:
        name, shape = function.__name__, arguments_of(function)
        parameters = slim_parameters(shape.model_json_schema())
        for argument in unlisted:
            del parameters["properties"][argument]
        return Tool(
            name,
            inspect.getdoc(function) or "",
            parameters,
            effect,
            function,
            parse=lambda context, given: meant(
                context.workspace.root, name, shape, given, context.writable or ()
            ),
            previewer=preview,
            is_dialogue=is_dialogue,
        )

    return define


@cache
def arguments_of(function: Callable[..., object]) -> type[BaseModel]:
    """The parameters that follow the context."""
    _, *parameters = inspect.signature(function).parameters.values()
    fields: dict[str, Any] = {
        each.name: (each.annotation, ... if each.default is each.empty else each.default)
        for each in parameters
    }
    return create_model(function.__name__, **fields)
