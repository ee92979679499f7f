"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import io
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal

import typer

from ... import __version__
from .program import AsJson, Common, Continue, Resume, TaskCommon, Yes, cli, with_common

Partial = Annotated[bool, typer.Option("--partial", help="Go on even where your own edits are in the way.")]


@cli.command()
@with_common
def chat(common: TaskCommon, latest: Continue = False, resume: Resume = None, yes: Yes = False) -> int:
    """Talk about this folder's code, and have it changed. This is the default."""
    return _chat(common, latest, resume, yes)


@cli.callback(invoke_without_command=True)
@with_common
def default(
    common: TaskCommon,
    latest: Continue = False,
    resume: Resume = None,
    yes: Yes = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> int:
    """A coding agent that runs on your own machine with a local model."""
    if version:
        print(f"mini-cursor {__version__}")
        return 0
    return _chat(common, latest, resume, yes)


def _chat(common: TaskCommon, latest: bool, resume: str | None, yes: bool) -> int:
    from .chat import chat

    earlier = common.conversation(latest, resume) if latest or resume else None
    return chat(earlier.root if earlier else common.root, common.flags, earlier, yes=yes)


@cli.command()
@with_common
def run(
    common: TaskCommon,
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
    stdin: Annotated[bool, typer.Option("--stdin", help="Show the model what is piped in.")] = False,
) -> int:
    """Do one task. With --continue and no task, resume the unfinished one."""
    from . import tasks

    text = None if not task and (latest or resume) else " ".join(task or [])
    conversation = common.conversation(latest, resume)
    output = tasks.piped_output() if stdin else ""
    return tasks.run(
        conversation, common.flags, text, yes=yes, as_json=as_json, task_type=task_type, output=output
    )


@cli.command()
@with_common
def review(
    common: Common,
    ref: Annotated[str, typer.Argument(metavar="[REF]", help="A commit or branch to compare with.")] = "",
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Let the project's checks run.")] = False,
    as_json: AsJson = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 on findings or failing checks.")
    ] = False,
) -> int:
    """Look for bugs in your uncommitted changes, or in all since REF."""
    from . import tasks

    conversation = common.conversation(latest=False, name=None)
    return tasks.run(
        conversation, common.flags, f"/review {ref}", yes=yes, as_json=as_json, task_type=None, strict=strict
    )


@cli.command()
@with_common
def undo(
    common: Common,
    path: Annotated[str, typer.Argument(metavar="[FILE]", help="Take back only this file.")] = "",
    before: Annotated[
        int | None, typer.Option(metavar="TURN", help="Go back to before that turn of the last conversation.")
    ] = None,
    partial: Partial = False,
) -> int:
    """Take back the last run that changed files, finished or not."""
    from . import tasks

    return tasks.undo(common.root, "undo", partial=partial, path=path, turn=before)


@cli.command()
@with_common
def redo(common: Common, partial: Partial = False) -> int:
    """Apply what was last undone, or a failed run's best attempt."""
    from . import tasks

    return tasks.undo(common.root, "redo", partial=partial)


@cli.command()
@with_common
def relocate(
    common: Common,
    old: Annotated[Path | None, typer.Argument(metavar="OLD_PATH", help="Where this folder was.")] = None,
) -> int:
    """Bring conversations and undo history along after this folder was moved."""
    from ... import session

    was = session.relocate(common.root, old and old.expanduser().resolve())
    print(
        f"The history of {was} now belongs to this folder. An unfinished task can be undone, but not resumed."
    )
    return 0


@cli.command()
@with_common
def index(
    common: Common,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Index even a huge folder.")] = False,
) -> int:
    """Bring the index up to date, embeddings included."""
    from .index import index

    return index(common.root, common.flags, yes=yes)


@cli.command()
@with_common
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
@with_common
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
@with_common
def doctor(common: Common) -> int:
    """Say what is wrong, and what to do about it."""
    from .doctor import doctor

    return doctor(common.root, common.flags)


# Each module adds its commands as it loads, and `--help` lists them in this order.
for _group in ("config", "web", "acp", "sharing"):
    import_module(f".{_group}_commands", __package__)


def main() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace" if stream is sys.stdin else "backslashreplace")
    # Otherwise Python ends by collecting every object of every library, which the user waits for.
    atexit.register(gc.freeze)
    # At the usual 700, it searches for garbage hundreds of times while the libraries load.
    gc.set_threshold(50_000)
    cli(prog_name="mini-cursor")
