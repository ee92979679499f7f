"""`mcp` and `export`."""

from pathlib import Path
from typing import Annotated

import typer

from ...core.errors import SetupError
from .program import Common, cli, with_common


@cli.command()
@with_common
def mcp(common: Common) -> int:
    """Serve the tools to an MCP client, on stdio."""
    from ...core.paths import holds_home

    root = common.root
    # Desktop clients start their servers in such a folder, where confinement would mean nothing.
    if common.folder is None and holds_home(root):
        raise SetupError(f"{root} is or holds your home folder. Name a project: `mini-cursor mcp -C FOLDER`.")
    from ..mcp.server import serve

    serve(root, common.flags)
    return 0


@cli.command()
@with_common
def export(
    common: Common,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Conversations. Without one, this folder's.")
    ] = None,
    passed: Annotated[
        bool, typer.Option("--passed", help="Keep only the runs that passed and were not undone.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write this file, not stdout.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite FILE without asking.")] = False,
) -> int:
    """Write conversations as JSON Lines in OpenAI's chat format."""
    from .export import export

    return export(common.root, names or [], passed=passed, output=output, force=force)
