"""`init`, `config`, `mcp-config` and `completion`."""

import json
import os
import shutil
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
import typer.completion

from ...core.errors import SetupError
from .program import Common, cli, with_common

_PROGRAM = "mini-cursor"

# Typer answers a shell's questions only after this, which it leaves out along with its own two flags.
typer.completion.get_completion_inspect_parameters()


def _setting_names(incomplete: str) -> list[str]:
    from ...core.settings import Settings

    return [name for name in Settings.model_fields if name.startswith(incomplete)]


@cli.command()
@with_common
def init(common: Common) -> int:
    """Write a starting config, and print the entry that gives other editors our tools."""
    from ...core.paths import config_file
    from ...setup.starting_config import write_starting_config

    entry = {"mcpServers": {_PROGRAM: _own_entry(common.root)}}
    print(f"{'Wrote' if write_starting_config() else 'Kept your'} {config_file()}", file=sys.stderr)
    print("To use Mini Cursor's tools on this folder in another editor, add this there:", file=sys.stderr)
    print(json.dumps(entry, indent=2))
    return 0


def _own_entry(root: Path) -> dict[str, Any]:
    """With absolute paths, since an editor has neither this shell's folder nor its PATH."""
    started = Path(sys.argv[0]).absolute()
    is_script = started.suffix == ".py"
    command = sys.executable if is_script else shutil.which(str(started)) or str(started)
    entry: dict[str, Any] = {
        "command": command,
        "args": [*[str(started)] * is_script, "mcp", "-C", str(root)],
    }
    if home := os.environ.get("MINI_CURSOR_HOME"):
        entry["env"] = {"MINI_CURSOR_HOME": str(Path(home).expanduser().absolute())}
    return entry


@cli.command()
@with_common
def config(
    common: Common,
    action: Annotated[
        Literal["list", "get", "set", "unset", "path"] | None,
        typer.Argument(metavar="ACTION", help="list, get NAME, set NAME [VALUE], unset NAME or path."),
    ] = None,
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="A setting.", autocompletion=_setting_names)
    ] = None,
    value: Annotated[
        str | None, typer.Argument(metavar="VALUE", help="Left out, it is asked for; a key is not echoed.")
    ] = None,
) -> int:
    """Show or change your settings. With no action, on a terminal, it asks."""
    from ...core.config import setting_named
    from ...core.paths import config_file
    from . import configure
    from .screen import is_interactive, say

    root, flags = common.root, common.flags
    if action == "set" and name and value is None and "=" in name:
        name, _, value = name.partition("=")
    if bool(name) != (action in ("get", "set", "unset")) or (value is not None and action != "set"):
        raise SetupError("Use `config list`, `get NAME`, `set NAME [VALUE]`, `unset NAME` or `path`.")
    if action == "path":
        print(config_file())
    elif not name:
        (configure.configure if is_interactive() and not action else configure.show_settings)(root, flags)
    elif action == "get":
        say(configure.setting_as_text(root, flags, name))
    else:
        if action == "set" and value is None and not (value := configure.read_value(setting_named(name))):
            raise SetupError("No value was given, so nothing was changed.")
        configure.change_setting(root, flags, name, value)
    return 0


@cli.command("mcp-config")
@with_common
def mcp_config(
    common: Common,
    action: Annotated[
        Literal["list", "add", "remove", "import", "trust"] | None,
        typer.Argument(
            metavar="ACTION",
            help="list, add NAME URL, add NAME -- COMMAND..., remove NAME, import FILE or trust.",
        ),
    ] = None,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="ARGUMENTS", help="What the action takes.")
    ] = None,
    env: Annotated[
        list[str] | None, typer.Option("--env", metavar="NAME=VALUE", help="A variable for the command.")
    ] = None,
    header: Annotated[
        list[str] | None, typer.Option("--header", metavar="'NAME: VALUE'", help="A header for the address.")
    ] = None,
) -> int:
    """Show or change your MCP servers. With no action, on a terminal, it asks."""
    from . import configure
    from .screen import is_interactive

    root, flags, words = common.root, common.flags, words or []
    if action == "add" and words:
        configure.add_server(words[0], words[1:], env or [], header or [])
    elif env or header or action == "add" or len(words) != (action in ("remove", "import")):
        raise SetupError(
            "Use `mcp-config list`, `add NAME URL`, `add NAME -- COMMAND...`, `remove NAME`, "
            "`import FILE` or `trust`."
        )
    elif action == "remove":
        configure.drop_server(root, flags, words[0])
    elif action == "import":
        configure.import_file(words[0])
    elif action == "trust":
        configure.trust_folder(root)
    elif is_interactive() and not action:
        configure.configure_servers(root, flags)
    else:
        configure.show_servers(root, flags)
    return 0


@cli.command()
@with_common
def completion(
    common: Common,
    shell: Annotated[
        Literal["bash", "zsh", "fish"], typer.Argument(metavar="SHELL", help="bash, zsh or fish.")
    ],
) -> int:
    """Print the script that completes our commands in a shell."""
    program = typer.main.get_command(cli)
    return typer.completion.shell_complete(program, {}, _PROGRAM, "_MINI_CURSOR_COMPLETE", f"source_{shell}")
