"""Listens on an address and runs the application until it is told to stop."""

import errno
import socket
from collections.abc import Callable

import uvicorn

from ...core.errors import SetupError
from .access import Access
from .api import create_app
from .hub import Hub

DEFAULT_PORT = 8000


class Server(uvicorn.Server):
    def __init__(self, hub: Hub, access: Access, on_stop: Callable[[], None] = lambda: None) -> None:
        """`on_stop` also runs on SIGTERM, after which uvicorn ends the process without returning."""
        config = uvicorn.Config(
            create_app(hub, access),
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        super().__init__(config)
        self._hub, self._on_stop = hub, on_stop

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """uvicorn waits for connections to end, and a stream at a question never would."""
        self._on_stop()
        await self._hub.close()
        await super().shutdown(sockets)


def listen(host: str, port: int, *, or_any_port: bool = False) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError, UnicodeError) as error:
        if getattr(error, "errno", None) != errno.EADDRINUSE:
            raise SetupError(f"Cannot listen on {host}:{port}: {error}. Check HOST and PORT.") from error
        if not or_any_port:
            raise SetupError(f"Port {port} is in use. Choose another with --port or PORT.") from error
    return listen(host, 0)


def address_of(listener: socket.socket) -> str:
    """As a browser on this machine reaches it."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
