"""The names of network destinations, and the patterns of `allow_hosts` and `deny_hosts`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NamedTuple, Self

LOCAL = "localhost"
WEB_PORTS = (80, 443)
"""What a host with no port stands for, where it is allowed."""
_LOCAL_NAMES = ("127.0.0.1", "::1", "0.0.0.0", "::")
_HOST = re.compile(r"[a-z0-9_.:-]{1,253}")
_PATTERN = re.compile(
    r"(?:[a-z]+://)?(?:(?P<host>[a-z0-9_.*-]+)|\[(?P<ipv6>[0-9a-f:.]+)\])(?::(?P<port>\d{1,5}|\*))?/?"
)


class Destination(NamedTuple):
    host: str
    port: int

    @classmethod
    def of(cls, host: str, port: int) -> Self:
        """Raises ValueError for text that is no host's name, since a command chooses it."""
        if not _HOST.fullmatch(name := _plain(host)):
            raise ValueError("This is no host's name.")
        return cls(name, port)

    @property
    def is_link_local(self) -> bool:
        """Cloud machines keep their credentials at such an address, so no rule allows it."""
        return self.host.startswith(("169.254.", "fe80:"))

    def __str__(self) -> str:
        """The pattern that allows it."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port in WEB_PORTS and host != LOCAL else f"{host}:{self.port}"


class Pattern(NamedTuple):
    host: str
    port: str
    """A number, `*`, or nothing."""

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _PATTERN.fullmatch(text.strip().lower())
        if not found or ((found["port"] or "").isdigit() and not 0 < int(found["port"]) < 2**16):
            raise ValueError(f"`{text.strip()}` should be like example.com, *.example.com or localhost:5432")
        return cls(_plain(found["host"] or found["ipv6"]), (found["port"] or "").lstrip("0"))

    def covers(self, host: str) -> bool:
        return self.host == host or (host != LOCAL and fnmatchcase(host, self.host))

    @property
    def ports(self) -> Sequence[int]:
        """The pattern's port, or the web's ports if it names no single one."""
        return [int(self.port)] if self.port.isdigit() else WEB_PORTS


@dataclass(frozen=True)
class HostRules:
    allowed: Sequence[Pattern] = ()
    denied: Sequence[Pattern] = ()
    proxies: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Used in place of the user's variables. The keys are `http`, `https` and `no`, as in `urllib`."""

    def denies(self, target: Destination) -> bool:
        return any(
            each.covers(target.host) and each.port in ("", "*", str(target.port)) for each in self.denied
        )

    def allowing(self, target: Destination) -> list[Pattern]:
        """Empty if `target` is denied."""
        return [
            each
            for each in self.allowed
            if each.covers(target.host) and (each.port == "*" or target.port in each.ports)
            if not (self.denies(target) or target.is_link_local)
        ]

    def ports_of(self, host: str) -> set[int]:
        named = {port for each in self.allowed for port in each.ports}
        return {port for port in named if self.allowing(Destination(host, port))}


def _plain(host: str) -> str:
    name = host.lower().rstrip(".")
    return LOCAL if name in _LOCAL_NAMES else name
