"""An HTTP proxy for the commands in the sandbox."""

import socket
from collections.abc import Callable
from urllib.parse import urlsplit

from ....core.hosts import Destination, HostRules
from .dialing import PROXY_VARIABLES, connect_to_proxy, dial, login_for, read_head, send_head, users_proxy
from .relay import relay

_OF_ONE_HOP = ("connection:", "keep-alive:", "proxy-")


def proxy_variables(port: int) -> dict[str, str]:
    values = dict.fromkeys(PROXY_VARIABLES, f"http://127.0.0.1:{port}")
    values["no_proxy"] = "localhost,127.0.0.1,::1"
    return values | {name.upper(): value for name, value in values.items()}


def serve_request(client: socket.socket, admit: Callable[[Destination], HostRules | None]) -> None:
    """`admit` gives the rules that allow a destination, or None."""
    first, *headers = read_head(client)
    method, location, version = first.split()
    is_tunnel = method == "CONNECT"
    url = urlsplit(f"//{location}" if is_tunnel else location)
    target = Destination.of(url.hostname or "", url.port or (443 if is_tunnel else 80))
    if (rules := admit(target)) is None:
        return _refuse(client, "403 Blocked by the sandbox", f"The sandbox blocked {target}.")
    proxy = None if is_tunnel else users_proxy(target, "http", rules)
    try:
        server = connect_to_proxy(proxy) if proxy else dial(target, rules)
    except OSError as error:
        return _refuse(client, "502 Bad Gateway", f"{target} is allowed, but was not reached: {error}.")
    with server:
        if is_tunnel:
            send_head(client, ["HTTP/1.1 200 Connection established"])
            return relay(client, server)
        path = location if proxy else url._replace(scheme="", netloc="").geturl() or "/"
        login = login_for(proxy) if proxy else []
        send_head(server, [f"{method} {path} {version}", *login, *_for_one_request(headers)])
        _pass_body(client, server, headers)
        return _pass_reply(server, client)


def _for_one_request(headers: list[str]) -> list[str]:
    return [*(line for line in headers if not line.lower().startswith(_OF_ONE_HOP)), "Connection: close"]


def _pass_body(client: socket.socket, server: socket.socket, headers: list[str]) -> None:
    """Passes only this request's body. A further request could name another host to the user's proxy."""
    fields = {name.lower(): value for name, _, value in (line.partition(":") for line in headers)}
    if "transfer-encoding" in fields:
        raise OSError("A request of unknown length must use HTTPS.")
    left = int(fields.get("content-length", 0))
    while left > 0 and (chunk := client.recv(min(left, 65536))):
        server.sendall(chunk)
        left -= len(chunk)


def _pass_reply(server: socket.socket, client: socket.socket) -> None:
    server.settimeout(None)
    head = [""]
    while head[0].split()[1:2] in ([], ["100"]):
        head = read_head(server)
    send_head(client, _for_one_request(head))
    while chunk := server.recv(65536):
        client.sendall(chunk)


def _refuse(client: socket.socket, status: str, text: str) -> None:
    body = f"{text}\n".encode()
    send_head(client, [f"HTTP/1.1 {status}", f"Content-Length: {len(body)}", "Connection: close"])
    client.sendall(body)
