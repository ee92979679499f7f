"""`acp` and `connect`."""

from typing import Annotated

import typer

from .program import Common, TaskCommon, Yes, cli, with_common


@cli.command()
@with_common
def acp(common: TaskCommon, yes: Yes = False) -> None:
    """Be an editor's agent: serve the Agent Client Protocol on stdio."""
    from ..acp.agent.server import serve

    serve(common.root if common.folder else None, common.flags, yes=yes)


@cli.command()
@with_common
def connect(
    common: Common,
    command: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="-- COMMAND...", help="Starts an ACP agent. The default is Cursor's `agent acp`."
        ),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Grant the agent's permission requests.")] = False,
) -> None:
    """Use this terminal with any ACP agent."""
    from .connect import connect

    connect(common, command or [], yes=yes)
