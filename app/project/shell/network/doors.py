"""Listens in a private network at each destination that a command there may reach."""

import ipaddress
import socket
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial

from ....core.hosts import LOCAL, Destination, HostRules
from .names import listed_hosts
from .namespace import Namespace
from .relay import LOOPBACKS, Loop, family_of
from .tables import local_ports

_STAND_INS = ipaddress.ip_network("198.18.0.0/15")
_MOST_NAMES = 200


class Doors:
    def __init__(
        self, namespace: Namespace, loop: Loop, pass_on: Callable[[Destination, socket.socket], None]
    ) -> None:
        self._namespace, self._loop, self._pass_on = namespace, loop, pass_on
        self._listed = listed_hosts()
        self._addresses = dict(self._listed)
        """What each name resolves to in the network: its address in the hosts file, or a stand-in."""
        self._listeners: dict[Destination, list[socket.socket]] = {}

    def __contains__(self, target: Destination) -> bool:
        return target in self._listeners

    def name_at(self, address: str) -> str:
        return next((name for name, known in self._addresses.items() if known == address), address)

    def open_for(self, rules: HostRules) -> None:
        """Opens the doors that need no lookup. A local port that nobody serves stays free for commands."""
        hosts = {each.host for each in rules.allowed}
        for port in local_ports() if LOCAL in hosts else ():
            if rules.allowing(target := Destination(LOCAL, port)):
                self._open(target, LOOPBACKS)
        numeric = {host: host for host in hosts if host.replace(".", "").isdigit()}
        for host, address in (self._listed | numeric).items():
            for port in rules.ports_of(host):
                self._open(Destination(host, port), [address])

    def open_by_name(self, host: str, ports: Collection[int]) -> str | None:
        """The address that now stands for `host`. None once there are too many."""
        taken = len(self._addresses) - len(self._listed)
        if host not in self._addresses and taken >= _MOST_NAMES:
            return None
        address = self._addresses.setdefault(host, str(_STAND_INS[taken + 1]))
        for port in ports:
            self._open(Destination(host, port), [address])
        return address

    def keep_only(self, in_use: Collection[HostRules]) -> None:
        """A door that no command may use would keep its port from a server."""
        with self._loop.lock:
            for target in list(self._listeners):
                if not any(rules.allowing(target) for rules in in_use):
                    for listener in self._listeners.pop(target):
                        self._loop.drop(listener)

    def _open(self, target: Destination, addresses: Collection[str]) -> None:
        with self._loop.lock:
            for address in () if target in self else addresses:
                with suppress(OSError):  # A server in the sandbox has the port, or IPv6 is off.
                    unbound = self._namespace.socket(family_of(address))
                    self._loop.listen(unbound, (address, target.port), partial(self._pass_on, target))
                    self._listeners.setdefault(target, []).append(unbound)
