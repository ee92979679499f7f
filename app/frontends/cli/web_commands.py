"""`web` and `serve`."""

from contextlib import ExitStack
from typing import Annotated

import typer

from .program import TaskCommon, cli, with_common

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
def web(common: TaskCommon, host: Host = _LOOPBACK, port: Port = None, folders: Folders = None) -> None:
    """Work in a browser."""
    _serve(common, host, port, folders or [], browser=True)


@cli.command()
@with_common
def serve(common: TaskCommon, host: Host = _LOOPBACK, port: Port = None, folders: Folders = None) -> None:
    """Serve the HTTP API and the page, without opening a browser."""
    _serve(common, host, port, folders or [], browser=False)


def _serve(common: TaskCommon, host: str, port: int | None, folders: list[str], *, browser: bool) -> None:
    from ...core.paths import workspace_root
    from ...session import load_agent
    from ..tokens import choose_token
    from ..web import handover, server
    from ..web.access import Access
    from ..web.hub import Hub
    from .screen import plain

    hub = Hub([common.root, *map(workspace_root, folders)], common.flags)
    # An empty address would mean every interface.
    access = Access(host.strip().strip("[]") or _LOOPBACK, choose_token())
    wanted = server.DEFAULT_PORT if port is None else port
    or_any_port = browser and port is None
    with server.listen(access.host, wanted, or_any_port=or_any_port) as listener, ExitStack() as files:
        load_agent()
        address, port = server.address_of(listener), listener.getsockname()[1]
        header = files.enter_context(handover.header_file(port, access.token))
        link = handover.page_link(address, access.token)
        lines = [f"Serving {', '.join(map(str, hub.roots))} at {address}"]
        if not access.is_local:
            lines.append(f"It listens on {access.host} in plain HTTP.")
        if handover.prints_to_shared_log():
            lines.append(f"The token is in {header}.")
        else:
            lines += [f"Token: {access.token}", f"Page: {link}"]
        lines += [handover.curl_line(address, header), "Ctrl-C stops it."]
        print(plain("\n".join(lines)), flush=True)
        if browser:
            files.enter_context(handover.opened_in_browser(port, link))
        server.Server(hub, access, on_stop=files.close).run([listener])
