"""`web` and `serve`."""

import threading
from typing import Annotated, Any

import typer

from .program import AllowFiles, Common, Mode, cli, with_common

_LOOPBACK = "127.0.0.1"

Host = Annotated[str, typer.Option(envvar="HOST", metavar="ADDRESS", help="Listen on this address.")]
Port = Annotated[
    int | None,
    typer.Option(envvar="PORT", min=0, max=65535, metavar="NUMBER", help="8000 by default; 0 takes any."),
]
Folders = Annotated[
    list[str] | None, typer.Option("--workspace", metavar="FOLDER", help="Serve this folder too. Repeatable.")
]


@cli.command()
@with_common
def web(
    common: Common,
    host: Host = _LOOPBACK,
    port: Port = None,
    folders: Folders = None,
    mode: Mode = None,
    allow_files: AllowFiles = None,
) -> None:
    """Work in a browser."""
    _serve(common, common.task_flags(mode, allow_files), host, port, folders or [], browser=True)


@cli.command()
@with_common
def serve(
    common: Common,
    host: Host = _LOOPBACK,
    port: Port = None,
    folders: Folders = None,
    mode: Mode = None,
    allow_files: AllowFiles = None,
) -> None:
    """Serve the HTTP API and the page, without opening a browser."""
    _serve(common, common.task_flags(mode, allow_files), host, port, folders or [], browser=False)


def _serve(
    common: Common, flags: dict[str, Any], host: str, port: int | None, folders: list[str], *, browser: bool
) -> None:
    import webbrowser
    from urllib.parse import quote

    from ...core.paths import workspace_root
    from ...session import load_agent
    from ..web import server
    from ..web.access import Access
    from ..web.hub import Hub
    from .screen import plain

    hub = Hub([common.root, *map(workspace_root, folders)], flags)
    # An empty address would mean every interface.
    access = Access(host.strip().strip("[]") or _LOOPBACK, server.choose_token())
    wanted = server.DEFAULT_PORT if port is None else port
    with server.listen(access.host, wanted, or_any_port=browser and port is None) as listener:
        load_agent()
        address = server.address_of(listener)
        # Browsers send no fragment to a server, and the page takes it out of the address bar.
        page = f"{address}/#token={quote(access.token, safe='')}"
        lines = [f"Serving {', '.join(map(str, hub.roots))} at {address}"]
        if not access.is_local:
            lines.append(f"It listens on {access.host} in plain HTTP, and every request needs the token.")
        lines += [f"Token: {access.token}", f"Page: {page}", "Ctrl-C stops it."]
        print(plain("\n".join(lines)), flush=True)
        if browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=(page,), daemon=True).start()
        server.Server(hub, access).run([listener])
