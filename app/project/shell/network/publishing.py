"""Makes the ports on which a background process listens appear on the user's loopback."""

import errno
import socket
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import psutil

from .namespace import Namespace
from .relay import LOOPBACKS, Loop, family_of, relay
from .tables import Entry, inodes_of, program_on, tcp_sockets

_POLL_SECONDS = 0.25
_MOST_PORTS = 32
_PORTS_TRIED = 100
_FIRST_FREE_FOR_ALL = 1024
_WITHOUT_IPV6 = (errno.EAFNOSUPPORT, errno.EADDRNOTAVAIL)


@dataclass(frozen=True)
class Served:
    port: int
    """Where the user finds the server."""
    problem: str = ""
    """Why that is not the port which the server chose."""
    listeners: list[socket.socket] = field(default_factory=list, compare=False)

    @property
    def url(self) -> str:
        return f"http://localhost:{self.port}"


class Publisher:
    def __init__(
        self, namespace: Namespace, loop: Loop, members: Callable[[], Collection[psutil.Process]]
    ) -> None:
        self._namespace, self._loop, self._members = namespace, loop, members
        self._served: dict[int, Served] = {}
        self._seen: set[Entry] = set()
        self._addresses: dict[int, str] = {}
        self._lock, self._ending = threading.Lock(), threading.Event()
        threading.Thread(target=self._poll, daemon=True).start()

    def refresh(self) -> dict[int, Served]:
        """By the port that the server chose."""
        with self._lock:
            listening = {each for each in tcp_sockets(self._namespace.pid) if each.is_listening}
            if listening != self._seen and not self._ending.is_set():
                self._seen, own = listening, inodes_of(self._members())
                mine = sorted(each for each in listening if each.inode in own)[:_MOST_PORTS]
                self._serve_only({each.port: each.address for each in mine})
            return dict(self._served)

    def close(self) -> None:
        with self._lock:
            self._ending.set()
            self._serve_only({})

    def _poll(self) -> None:
        while not self._ending.wait(_POLL_SECONDS):
            self.refresh()

    def _serve_only(self, addresses: dict[int, str]) -> None:
        self._addresses = addresses
        for port in self._served.keys() - addresses.keys():
            for listener in self._served.pop(port).listeners:
                self._loop.drop(listener)
        for port in sorted(addresses.keys() - self._served.keys()):
            if served := self._publish(port):
                self._served[port] = served

    def _publish(self, inner: int) -> Served | None:
        first = inner + 1 if inner >= _FIRST_FREE_FOR_ALL else inner + 8000
        problem = ""
        for port in (inner, *range(first, min(first + _PORTS_TRIED, 2**16))):
            try:
                return Served(port, problem, self._listen(port, inner))
            except OSError as error:
                problem = problem or _why_not(inner, error)
        return None

    def _listen(self, port: int, inner: int) -> list[socket.socket]:
        """On both loopback addresses, or a browser might find another program under `localhost`."""
        listeners: list[socket.socket] = []
        for address in LOOPBACKS:
            try:
                unbound = socket.socket(family_of(address))
                listeners.append(self._loop.listen(unbound, (address, port), partial(self._pass_on, inner)))
            except OSError as error:
                if listeners and error.errno in _WITHOUT_IPV6:
                    break
                for listener in listeners:
                    self._loop.drop(listener)
                raise
        return listeners

    def _pass_on(self, port: int, client: socket.socket) -> None:
        with suppress(KeyError):  # The server has just stopped.
            address = self._addresses[port]
            with self._namespace.socket(family_of(address)) as server:
                server.connect((address, port))
                relay(client, server)


def _why_not(port: int, error: OSError) -> str:
    if error.errno != errno.EADDRINUSE:
        return f"Port {port} cannot be opened on this machine: {error.strerror}."
    return f"Port {port} is taken on this machine, by {program_on(port) or 'another program'}."
