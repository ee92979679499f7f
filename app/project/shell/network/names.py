"""Answers the name lookups of a private network. None of them leaves it."""

import re
import socket
import struct
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ...contents import read_bytes
from .namespace import Namespace
from .relay import Loop

# As in RFC 1035.
_HEADER_BYTES, _IPV4_RECORD, _FOUND, _NO_SUCH_NAME = 12, b"\0\1", 0x8180, 0x8183
_ANSWER = struct.pack("!HHHIH", 0xC00C, 1, 1, 0, 4)
_NEVER_REAL = (".invalid", ".arpa", ".localhost")
HOSTS_FILE, RESOLVER_FILE = Path("/etc/hosts"), Path("/etc/resolv.conf")
_REMOTE_ENTRY = re.compile(r"(?m)^[ \t]*(?!127\.|0\.|255\.)(\d+(?:\.\d+){3})[ \t]([^#\n]*)")

AddressOf = Callable[[str, bool], str | None]
"""Takes a name, and whether the resolver has only guessed it."""


def answer_lookups(namespace: Namespace, loop: Loop, address_of: AddressOf) -> None:
    """We stand in for each name server that the machine is set to use."""
    servers, domains = _resolver_settings()
    if servers and all(":" in server for server in servers):
        raise OSError("The private network has no IPv6 address for a name server.")
    for address in {"127.0.0.1", *(server for server in servers if ":" not in server)}:
        server = namespace.socket(socket.AF_INET, socket.SOCK_DGRAM)
        loop.watch(server, partial(_answer, server, domains, address_of))
        server.bind((address, 53))


def listed_hosts() -> dict[str, str]:
    """The other machines in the hosts file, whose addresses a command finds with no lookup."""
    addresses: dict[str, str] = {}
    for address, names in _REMOTE_ENTRY.findall(read_bytes(HOSTS_FILE).decode("utf-8-sig", "replace")):
        for name in names.lower().split():
            addresses.setdefault(name, address)
    return addresses


def _resolver_settings() -> tuple[list[str], tuple[str, ...]]:
    """The name servers, and the endings that the resolver tries on a name."""
    servers, domains = [], []
    for line in read_bytes(RESOLVER_FILE).decode("utf-8-sig", "replace").splitlines():
        key, *values = line.split() or [""]
        servers += values[:1] if key == "nameserver" else []
        domains += values if key in ("search", "domain") else []
    return servers, tuple(f".{domain.strip('.').lower()}" for domain in domains)


def _answer(server: socket.socket, domains: tuple[str, ...], address_of: AddressOf) -> None:
    query, client = server.recvfrom(1024)
    labels, end = [], _HEADER_BYTES
    while length := int.from_bytes(query[end : end + 1]):
        labels.append(query[end + 1 : end + 1 + length].decode("latin-1").lower())
        end += length + 1
    name = ".".join(labels)
    # A dotted name with a search domain after it is the resolver's guess, and no name that the command used.
    is_guess = any(name.endswith(domain) and "." in name.removesuffix(domain) for domain in domains)
    address = None if name.endswith(_NEVER_REAL) else address_of(name, is_guess)
    has_record = address is not None and query[end + 1 : end + 3] == _IPV4_RECORD
    counts = struct.pack("!5H", _FOUND if address else _NO_SUCH_NAME, 1, has_record, 0, 0)
    record = _ANSWER + socket.inet_aton(address) if address and has_record else b""
    server.sendto(query[:2] + counts + query[_HEADER_BYTES : end + 5] + record, client)
