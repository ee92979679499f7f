"""The Typer program, and the flags and error handling that all its commands share."""

import functools
import inspect
import logging
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ...core.errors import Cancelled, SetupError, StorageError

if TYPE_CHECKING:
    from ...session import Conversation

cli = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Approve the plan, checks and ordinary commands.")]
Mode = Annotated[
    Literal["plan", "ask", "auto"] | None,
    typer.Option("--mode", help="Stop at the plan, ask first (the default), or approve as --yes does."),
]
AllowFiles = Annotated[
    list[str] | None,
    typer.Option("--allow-file", metavar="PATH", help="Let --yes cover this protected file. Repeatable."),
]
Continue = Annotated[bool, typer.Option("--continue", help="Go on with this folder's last conversation.")]
Resume = Annotated[str | None, typer.Option("--resume", metavar="ID", help="Go on with that conversation.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@dataclass(frozen=True)
class Common:
    """The flags that every command takes."""

    folder: Annotated[str | None, typer.Option("-C", metavar="FOLDER", help="Work in this folder.")] = None
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The chat model.")] = None
    test_command: Annotated[str | None, typer.Option(metavar="CMD", help="How to run the tests.")] = None
    debug: Annotated[bool, typer.Option("--debug", help="Show tracebacks.")] = False

    @property
    def root(self) -> Path:
        from ...core.paths import workspace_root

        return workspace_root(self.folder or ".")

    @property
    def flags(self) -> dict[str, Any]:
        given = {"model": self.model, "test_command": self.test_command}
        return {name: value for name, value in given.items() if value is not None}

    def conversation(self, latest: bool, name: str | None) -> "Conversation":
        from ...session import Conversation

        if name:
            return Conversation.find(name)
        return Conversation.latest(self.root) if latest else Conversation.new(self.root)


@dataclass(frozen=True)
class TaskCommon(Common):
    """The flags of every command that runs tasks."""

    mode: Mode = None
    allow_files: AllowFiles = None

    @property
    def flags(self) -> dict[str, Any]:
        given = {"mode": self.mode, "allow_files": list(self.allow_files or ())}
        return super().flags | {name: value for name, value in given.items() if value}


def with_common(function: Callable[..., int | None]) -> Callable[..., None]:
    """Gives a command the flags of its first parameter's class, and turns its errors into one line."""
    first, *own = inspect.signature(function).parameters.values()
    shared = list(inspect.signature(first.annotation).parameters.values())
    context = inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)

    @functools.wraps(function)
    def command(context: typer.Context, **given: Any) -> None:
        if context.invoked_subcommand:
            return
        # Flags may stand before the command's name too.
        before = context.parent.params if context.parent else {}
        given |= {name: before[name] for name in given if before.get(name) and not given[name]}
        common = first.annotation(**{parameter.name: given.pop(parameter.name) for parameter in shared})
        raise typer.Exit(_guarded(lambda: function(common, **given) or 0, debug=common.debug))

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (context, *own, *shared)]
    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def _guarded(action: Callable[[], int], *, debug: bool) -> int:
    from ...core.exits import FilteredFormatter, describe_error

    # With no handler, logging would print the libraries' warnings.
    handler = logging.StreamHandler() if debug else logging.NullHandler()
    handler.setFormatter(FilteredFormatter(logging.BASIC_FORMAT))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("mini_cursor").setLevel(logging.DEBUG)
    try:
        return action()
    except (KeyboardInterrupt, Cancelled):
        return 130
    except BrokenPipeError:
        raise  # Typer ends quietly on it.
    except Exception as error:
        if debug:
            logging.getLogger("mini_cursor").exception("The command failed")
        from .screen import plain

        print(plain(describe_error(error)), file=sys.stderr)
        return 2 if isinstance(error, SetupError | StorageError) else 1
