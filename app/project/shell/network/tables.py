"""Who listens where, from the system's tables of sockets."""

import ipaddress
import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

_LISTENING = "0A"


class Entry(NamedTuple):
    address: str
    port: int
    is_listening: bool
    inode: int


def tcp_sockets(pid: int | str = "self") -> Iterator[Entry]:
    """All in the network that a process is in. Only Linux has this, and psutil reads only our own."""
    for name in ("tcp", "tcp6"):
        with suppress(OSError):
            for line in Path(f"/proc/{pid}/net/{name}").read_text().splitlines()[1:]:
                fields = line.split()
                address, _, port = fields[1].partition(":")
                yield Entry(_address(address), int(port, 16), fields[3] == _LISTENING, int(fields[9]))


def inodes_of(processes: Iterable[psutil.Process]) -> set[int]:
    inodes = set()
    for process in processes:
        with suppress(OSError):
            for descriptor in list(Path(f"/proc/{process.pid}/fd").iterdir()):
                with suppress(OSError):
                    target = os.readlink(descriptor)  # noqa: PTH115
                    inodes |= {int(target[8:-1])} if target.startswith("socket:[") else set()
    return inodes


def local_ports() -> set[int]:
    """The ports on which a program outside the sandbox listens."""
    return {each.port for each in tcp_sockets() if each.is_listening}


def ports_of(processes: Iterable[psutil.Process]) -> set[int]:
    """The ports on which these listen, if they are in our own network."""
    ports = set()
    for process in processes:
        with suppress(psutil.Error):
            sockets = process.net_connections("tcp")
            ports |= {each.laddr.port for each in sockets if each.status == psutil.CONN_LISTEN}
    return ports


def program_on(port: int) -> str:
    """The name of the program that listens there, if we may know it."""
    with suppress(psutil.Error):
        for each in psutil.net_connections("tcp"):
            if each.pid and each.status == psutil.CONN_LISTEN and each.laddr and each.laddr.port == port:
                return psutil.Process(each.pid).name()
    return ""


def _address(text: str) -> str:
    """The table has 32-bit words, each in this machine's byte order."""
    words = [int(text[start : start + 8], 16) for start in range(0, len(text), 8)]
    return str(ipaddress.ip_address(struct.pack(f"{len(words)}I", *words)))
