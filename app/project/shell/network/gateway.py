"""The only way out of the sandbox's network. Each connection is judged by the rules of its own command.

On Linux a command needs no proxy. An allowed name resolves to a stand-in address, at which we listen.
"""

import socket
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

import psutil

from ....core.hosts import LOCAL, WEB_PORTS, Destination, HostRules, Pattern
from ..sandbox import Link, Sandbox
from .access import Blocked
from .dialing import dial, dial_directly, has_proxy
from .doors import Doors
from .handshakes import watch_handshakes
from .names import answer_lookups
from .namespace import Namespace
from .proxy import proxy_variables, serve_request
from .publishing import Publisher, Served
from .relay import LOOPBACKS, Loop, relay
from .tables import inodes_of, ports_of, tcp_sockets

_MOST_TRIES = 200

Members = Callable[[], Collection[psutil.Process]]
"""Finds the processes of one command."""


class Guest:
    """One command in the network."""

    def __init__(self, gateway: "Gateway", rules: HostRules, members: Members) -> None:
        self.gateway, self.rules, self.members = gateway, rules, members
        self.publisher: Publisher | None = None
        self.proxy: socket.socket | None = None
        self.link = Link()
        self._tried: dict[Destination, None] = {}
        self._answering: set[int] = set()
        """The local ports on which a server in the sandbox has accepted a connection."""

    @property
    def entrance(self) -> list[str]:
        return self.gateway.namespace.entrance if self.gateway.namespace else []

    @property
    def proxy_port(self) -> int:
        return self.proxy.getsockname()[1] if self.proxy else 0

    @property
    def variables(self) -> dict[str, str]:
        if not self.proxy_port:
            return {}
        # Node prints a warning for this, and needs no proxy where names resolve.
        return proxy_variables(self.proxy_port) | (
            {} if self.gateway.answers_names else {"NODE_USE_ENV_PROXY": "1"}
        )

    def served(self) -> list[Served]:
        if self.publisher:
            return list(self.publisher.refresh().values())
        return [] if self.gateway.namespace else list(map(Served, sorted(ports_of(self.members()))))

    def turn_away(self, target: Destination) -> None:
        if len(self._tried) < _MOST_TRIES:
            self._tried[target] = None

    def note_server(self, port: int) -> None:
        self._answering.add(port)

    def take_blocked(self) -> Blocked:
        """What it has tried in vain since it was last asked, other than the sandbox's own servers."""
        self.gateway.catch_up()
        tried, self._tried = list(self._tried), {}
        own, self._answering = self._answering, set()
        own |= self.gateway.own_ports() if tried else set()
        return Blocked.of([each for each in tried if each.host != LOCAL or each.port not in own], self.rules)


class Gateway:
    def __init__(self, sandbox: Sandbox | None) -> None:
        self.guests: list[Guest] = []
        self.namespace = Namespace.open(sandbox.network_holder()) if sandbox else None
        self._shares_our_loopback = bool(sandbox and sandbox.filters_ports)
        self._loop = Loop()
        self.answers_names = False
        if self.namespace:
            self._doors = Doors(self.namespace, self._loop, self._pass_on)
            watch_handshakes(self.namespace, self._loop, self._answered)
            with suppress(OSError):  # The proxy then serves instead.
                self.namespace.claim_every_address()
                answer_lookups(self.namespace, self._loop, self._address_of)
                self.answers_names = True

    def welcome(self, guest: Guest, *, is_server: bool, wants_proxy: bool) -> None:
        """Tests can behave differently behind a proxy, so a command is given one only for a reason."""
        if self.namespace:
            self._doors.open_for(guest.rules)
            guest.link = Link(is_prepared=True)
            guest.publisher = Publisher(self.namespace, self._loop, guest.members) if is_server else None
            if wants_proxy or has_proxy() or not self.answers_names:
                self._open_proxy(guest, self.namespace.socket(socket.AF_INET))
        elif self._shares_our_loopback:
            self._open_proxy(guest, socket.socket())
            ports = {guest.proxy_port, *guest.rules.ports_of(LOCAL), *self.own_ports()}
            guest.link = Link(ports=sorted(ports), may_listen=is_server)

    def allow_servers(self, names: Collection[str]) -> None:
        for guest in [each for each in self.guests if each.publisher]:
            guest.rules = replace(guest.rules, allowed=[*guest.rules.allowed, *map(Pattern.parse, names)])
            self._doors.open_for(guest.rules)

    def dismiss(self, guest: Guest) -> None:
        self.catch_up()
        self.guests.remove(guest)
        if self.namespace:
            self._doors.keep_only([each.rules for each in self.guests])
        if guest.publisher:
            guest.publisher.close()
        if guest.proxy:
            self._loop.drop(guest.proxy)

    def own_ports(self) -> set[int]:
        """The ports of the commands' own servers, as the commands see them."""
        if not self.namespace:
            return ports_of(process for guest in list(self.guests) for process in guest.members())
        publishers = [each.publisher for each in list(self.guests) if each.publisher]
        return {port for each in publishers for port in each.refresh()}

    def catch_up(self) -> None:
        for _ in range(_MOST_TRIES):
            if not self._loop.catch_up():
                return

    def close(self) -> None:
        self._loop.close()
        if self.namespace:
            self.namespace.close()

    def _open_proxy(self, guest: Guest, unbound: socket.socket) -> None:
        def serve(client: socket.socket) -> None:
            # With no private network, the sandbox lets only this command connect to this port.
            guests = self.guests if self.namespace else [guest]
            serve_request(client, partial(self._admit, client, guests))

        guest.proxy = self._loop.listen(unbound, (LOOPBACKS[0], 0), serve)

    def _pass_on(self, target: Destination, client: socket.socket) -> None:
        """A database's client ignores a web proxy outside the sandbox too."""
        if rules := self._admit(client, self.guests, target):
            connect = dial if target.port in WEB_PORTS else dial_directly
            relay(client, connect(target, rules))

    def _admit(self, client: socket.socket, callers: list[Guest], target: Destination) -> HostRules | None:
        """The rules of the command that holds the other end of `client`, if they allow `target`."""
        guests = list(callers)
        if len(guests) > 1 and not all(each.rules.allowing(target) for each in guests):
            assert self.namespace
            port = client.getpeername()[1]
            inodes = {each.inode for each in tcp_sockets(self.namespace.pid) if each.port == port}
            guests = [each for each in guests if inodes & inodes_of(each.members())][:1]
        if guests and guests[0].rules.allowing(target):
            return guests[0].rules
        for guest in guests:
            guest.turn_away(target)
        return None

    def _address_of(self, name: str, is_guess: bool) -> str | None:
        host = Destination.of(name, 0).host
        guests = list(self.guests)
        ports = {port for guest in guests for port in guest.rules.ports_of(host)}
        if ports and host != LOCAL:
            return self._doors.open_by_name(host, ports)
        for guest in guests if "." in host and not is_guess else ():
            guest.turn_away(Destination(host, WEB_PORTS[-1]))
        return None

    def _answered(self, address: str, port: int, is_accepted: bool) -> None:
        """A packet does not tell which command it is for."""
        target = Destination.of(self._doors.name_at(address), port)
        for guest in list(self.guests):
            if not is_accepted:
                guest.turn_away(target)
            elif target.host == LOCAL and target not in self._doors:
                guest.note_server(port)


_shared: dict[str, Gateway] = {}
"""By owner, while a background process of theirs is in the sandbox."""
_lock = threading.Lock()


def server_ports(owner: str) -> list[int]:
    """The ports at which the owner's commands find its background servers."""
    with _lock:
        return sorted(_shared[owner].own_ports()) if owner in _shared else []


def allow_servers(owner: str, names: Collection[str]) -> None:
    """Lets the owner's running servers reach these hosts and local ports too."""
    with _lock:
        if owner in _shared:
            _shared[owner].allow_servers(names)


@contextmanager
def joined(
    sandbox: Sandbox | None,
    owner: str,
    rules: HostRules,
    members: Members,
    *,
    is_server: bool = False,
    wants_proxy: bool = False,
) -> Iterator[Guest]:
    """A command joins the network of its owner's servers. With none running, it gets one of its own."""
    with _lock:
        gateway = (sandbox and _shared.get(owner)) or Gateway(sandbox)
        if sandbox and is_server:
            _shared[owner] = gateway
        gateway.guests.append(guest := Guest(gateway, rules, members))
    try:
        gateway.welcome(guest, is_server=is_server, wants_proxy=wants_proxy)
        yield guest
    finally:
        with _lock:
            gateway.dismiss(guest)
            if not gateway.guests:
                gateway.close()
                if _shared.get(owner) is gateway:
                    del _shared[owner]
