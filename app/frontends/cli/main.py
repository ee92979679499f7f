"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import functools
import inspect
import io
import logging
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ... import __version__
from ...core.errors import Cancelled, SetupError, StorageError, describe_error

if TYPE_CHECKING:
    from ...services.conversation import Conversation

cli = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Approve the plan, checks and ordinary commands.")]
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
        from ...core.scope import workspace_root

        return workspace_root(self.folder or ".")

    @property
    def flags(self) -> dict[str, Any]:
        given = {"model": self.model, "test_command": self.test_command}
        return {name: value for name, value in given.items() if value is not None}

    def conversation(self, latest: bool, name: str | None) -> "Conversation":
        from ...services.conversation import Conversation

        if name:
            return Conversation.find(name)
        return Conversation.latest(self.root) if latest else Conversation.new(self.root)


def _with_common(function: Callable[..., int | None]) -> Callable[..., None]:
    """Gives a command the common flags, as its first parameter, and turns its errors into one line."""
    shared = list(inspect.signature(Common).parameters.values())
    own = list(inspect.signature(function).parameters.values())[1:]
    context = inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)

    @functools.wraps(function)
    def command(context: typer.Context, **given: Any) -> None:
        if context.invoked_subcommand:
            return
        # Flags may stand before the command's name too.
        before = context.parent.params if context.parent else {}
        given |= {name: before[name] for name in given if before.get(name) and not given[name]}
        common = Common(**{parameter.name: given.pop(parameter.name) for parameter in shared})
        raise typer.Exit(_guarded(lambda: function(common, **given) or 0, debug=common.debug))

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (context, *own, *shared)]
    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def _guarded(action: Callable[[], int], *, debug: bool) -> int:
    # With no handler, logging would print the libraries' warnings.
    logging.basicConfig(handlers=[logging.StreamHandler() if debug else logging.NullHandler()])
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


@cli.command()
@_with_common
def chat(common: Common, latest: Continue = False, resume: Resume = None, yes: Yes = False) -> int:
    """Talk about this folder's code, and have it changed. This is the default."""
    from .chat import chat

    return chat(common.conversation(latest, resume), common.flags, yes=yes)


@cli.callback(invoke_without_command=True)
@_with_common
def default(
    common: Common,
    latest: Continue = False,
    resume: Resume = None,
    yes: Yes = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> int:
    """A coding agent that runs on your own machine with a small local model."""
    if version:
        print(f"mini-cursor {__version__}")
        return 0
    from .chat import chat

    return chat(common.conversation(latest, resume), common.flags, yes=yes)


@cli.command()
@_with_common
def run(
    common: Common,
    task: Annotated[
        list[str] | None, typer.Argument(metavar="TASK", help="What to answer or change.")
    ] = None,
    yes: Yes = False,
    as_json: AsJson = False,
    task_type: Annotated[
        Literal["analysis", "editing", "debugging", "refactoring"] | None,
        typer.Option("--type", help="Name the route."),
    ] = None,
    latest: Continue = False,
    resume: Resume = None,
) -> int:
    """Do one task. With --continue and no task, resume the unfinished one."""
    from . import tasks

    text = None if not task and (latest or resume) else " ".join(task or [])
    conversation = common.conversation(latest, resume)
    return tasks.run(conversation, common.flags, text, yes=yes, as_json=as_json, task_type=task_type)


@cli.command()
@_with_common
def undo(common: Common) -> int:
    """Take back the last run that changed files, finished or not."""
    from . import tasks

    return tasks.undo(common.root)


@cli.command()
@_with_common
def redo(common: Common) -> int:
    """Apply what was last undone, or a failed run's best attempt."""
    from . import tasks

    return tasks.undo(common.root, again=True)


@cli.command()
@_with_common
def index(
    common: Common,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Index even a huge folder.")] = False,
) -> int:
    """Bring the index up to date, embeddings included."""
    from .index import index

    return index(common.root, common.flags, yes=yes)


@cli.command()
@_with_common
def search(
    common: Common,
    query: Annotated[list[str], typer.Argument(metavar="QUERY", help="Words, names or a traceback.")],
    k: Annotated[int, typer.Option("-k", help="How many results.")] = 5,
    as_json: AsJson = False,
) -> int:
    """Find the code that best matches a query."""
    from .index import search

    return search(common.root, common.flags, " ".join(query), k, as_json)


@cli.command()
@_with_common
def setup(
    common: Common,
    starter: Annotated[bool, typer.Option("--starter", help="Choose the small starter models.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Agree to the downloads.")] = False,
    stop: Annotated[bool, typer.Option("--stop", help="Stop the server that setup started.")] = False,
    remove: Annotated[
        bool, typer.Option("--remove", help="Delete the private Ollama and its models.")
    ] = False,
) -> int:
    """Get a model running."""
    from .setup import setup

    return setup(common.root, common.flags, starter=starter, yes=yes, stop=stop, remove=remove)


@cli.command()
@_with_common
def doctor(common: Common) -> int:
    """Say what is wrong, and what to do about it."""
    from .doctor import doctor

    return doctor(common.root, common.flags)


def main() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace" if stream is sys.stdin else "backslashreplace")
    cli(prog_name="mini-cursor")
