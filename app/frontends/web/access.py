"""Who may talk to the server. It runs commands, so all that is not known to be ours is refused."""

import ipaddress
import re
import secrets
import socket
from dataclasses import dataclass, field
from typing import Annotated, cast

from fastapi import Depends, HTTPException, Request
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HOST_HEADER = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::[0-9]{1,5})?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Access:
    host: str
    """The name or address that the server listens on."""
    token: str = field(repr=False)

    @property
    def is_local(self) -> bool:
        return _is_loopback(self.host.lower())

    def refusal(self, headers: Headers) -> str | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        found = _HOST_HEADER.fullmatch(host)
        if not found or not self._is_ours(found[1] or found[2]):
            return "This server does not answer to that Host. Use the address that it printed."
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return "This server answers no page but its own."
        return None

    def _is_ours(self, name: str) -> bool:
        if _is_loopback(name):
            return True
        # A stranger can point a name of theirs at this machine, but cannot own its bare address.
        own = (self.host.lower(), socket.gethostname().lower())
        return not self.is_local and (name in own or _address(name) is not None)


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name == "localhost"


class Guard:
    """Refuses a foreign `Host` or `Origin`, and tells browsers what the page may do."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._access.refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        app = JSONResponse({"detail": refusal}, 403) if refusal else self._app
        await app(scope, receive, send_with_headers)


_bearer = HTTPBearer(auto_error=False, scheme_name="token", description="The token that the server printed.")


async def require_token(
    request: Request, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> None:
    token = cast("Access", request.app.state.access).token
    if given is None or not secrets.compare_digest(given.credentials.encode(), token.encode()):
        raise HTTPException(
            401,
            "This needs the token that the server printed when it started, as `Authorization: Bearer TOKEN`.",
            {"WWW-Authenticate": "Bearer"},
        )


async def check_token(request: Request) -> None:
    """For a route that needs the token only at times."""
    await require_token(request, await _bearer(request))


async def require_token_unless_local(request: Request) -> None:
    if not cast("Access", request.app.state.access).is_local:
        await check_token(request)


TOKEN = [Depends(require_token)]
