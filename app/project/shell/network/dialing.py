"""Connects to an allowed destination on a command's behalf, through the user's own proxy if there is one."""

import base64
import ipaddress
import os
import socket
import time
from functools import lru_cache
from urllib.parse import SplitResult, unquote, urlsplit

import psutil

from ....core.hosts import LOCAL, Destination, HostRules

PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy")
_SECONDS = 30
_MAX_HEAD_BYTES = 65536


def dial(target: Destination, rules: HostRules) -> socket.socket:
    proxy = users_proxy(target, "https", rules)
    if proxy is None:
        return dial_directly(target, rules)
    connection = connect_to_proxy(proxy)
    host = f"[{target.host}]" if ":" in target.host else target.host
    lines = [f"CONNECT {host}:{target.port} HTTP/1.1", f"Host: {host}:{target.port}", *login_for(proxy)]
    try:
        send_head(connection, lines)
        if (status := read_head(connection)[0]).split()[1:2] != ["200"]:
            raise OSError(f"the user's proxy answered {status}")
    except OSError:
        connection.close()
        raise
    return connection


def has_proxy() -> bool:
    return any(value and name.lower() in PROXY_VARIABLES for name, value in os.environ.items())


def users_proxy(target: Destination, scheme: str, rules: HostRules) -> SplitResult | None:
    from urllib.request import getproxies, proxy_bypass, proxy_bypass_environment  # type: ignore[attr-defined]

    proxies, name = rules.proxies or getproxies(), f"{target.host}:{target.port}"
    url = proxies.get(scheme) or proxies.get("all")
    if not url or target.host == LOCAL or proxy_bypass(name) or proxy_bypass_environment(name, rules.proxies):
        return None
    return urlsplit(url if "://" in url else f"http://{url}")


def connect_to_proxy(proxy: SplitResult) -> socket.socket:
    if proxy.scheme != "http":
        raise OSError(f"the sandbox can use only an http:// proxy, and the user's is {proxy.scheme}://")
    return socket.create_connection((proxy.hostname, proxy.port or 80), _SECONDS)


def login_for(proxy: SplitResult) -> list[str]:
    login = f"{unquote(proxy.username or '')}:{unquote(proxy.password or '')}"
    return [f"Proxy-Authorization: Basic {base64.b64encode(login.encode()).decode()}"] * bool(proxy.username)


def read_head(connection: socket.socket) -> list[str]:
    """The lines of an HTTP request or reply, up to its body, of which nothing is read."""
    head = bytearray()
    while not head.endswith((b"\r\n\r\n", b"\n\n")):
        if not (byte := connection.recv(1)) or len(head) > _MAX_HEAD_BYTES:
            raise OSError("an HTTP header was cut off")
        head += byte
    return [line.decode("latin-1") for line in head.strip().splitlines()] or [""]


def send_head(connection: socket.socket, lines: list[str]) -> None:
    connection.sendall("\r\n".join([*lines, "", ""]).encode("latin-1"))


def dial_directly(target: Destination, rules: HostRules) -> socket.socket:
    """The address that was judged is the one connected to, so a second lookup cannot change it."""
    failure = OSError(f"{target.host} is an address that the sandbox does not reach by this name")
    for address in _addresses(target, minute=int(time.monotonic() // 60)):
        if may_lead_to(target, address, rules):
            try:
                return socket.create_connection((address, target.port), _SECONDS)
            except OSError as error:
                failure = error
    raise failure


@lru_cache(maxsize=256)
def _addresses(target: Destination, minute: int) -> list[str]:
    """An install opens hundreds of connections, and name servers drop such bursts."""
    return [str(place[0]) for *_, place in socket.getaddrinfo(*target, type=socket.SOCK_STREAM)]


def may_lead_to(target: Destination, address: str, rules: HostRules) -> bool:
    """A wildcard never leads to this machine, and nothing leads to a cloud machine's credentials."""
    found = ipaddress.ip_address(address.partition("%")[0])
    found = getattr(found, "ipv4_mapped", None) or found
    if found.is_link_local or rules.denies(Destination.of(str(found), target.port)):
        return False
    is_named = any(each.host == target.host for each in rules.allowing(target))
    return is_named or not (found.is_loopback or found.is_unspecified or str(found) in _own_addresses())


def _own_addresses() -> set[str]:
    return {each.address for interface in psutil.net_if_addrs().values() for each in interface}
