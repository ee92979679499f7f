"""Who may talk to the server. It runs commands, so all that is not known to be ours is refused."""

import ipaddress
import re
import socket
from dataclasses import dataclass, field

from fastapi.responses import JSONResponse
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..tokens import holds_token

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
_NO_TOKEN = "This needs the token that the server printed when it started, as `Authorization: Bearer TOKEN`."


@dataclass(frozen=True)
class Access:
    host: str
    """The name or address that the server listens on."""
    token: str = field(repr=False)

    @property
    def is_local(self) -> bool:
        return _is_loopback(self.host.lower())

    def is_authorised(self, headers: Headers) -> bool:
        """Never by a cookie: a browser would send that to every port of this host, other users' too."""
        return holds_token(headers.get("authorization", ""), self.token)

    def refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        if reason := self._why_foreign(headers):
            return JSONResponse({"detail": reason}, 403)
        if not (_is_public(scope) or self.is_authorised(headers)):
            return JSONResponse({"detail": _NO_TOKEN}, 401, {"WWW-Authenticate": "Bearer"})
        return None

    def _why_foreign(self, headers: Headers) -> str | None:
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


def _is_public(scope: Scope) -> bool:
    """The page and its files, which are the same for everyone."""
    is_page = scope["path"] == "/" or scope["path"].startswith("/static/")
    return is_page and scope.get("method") in ("GET", "HEAD")


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name == "localhost"


class Guard:
    """Refuses a request before it is routed or its body is read, and tells browsers what the page may do."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._access.refusal(scope) or self._app
        await app(scope, receive, send_with_headers)
