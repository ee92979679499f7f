"""A private network that sandboxes enter, and in which we can open sockets from outside."""

import functools
import os
import shutil
import socket
import struct
import subprocess
import sys
import threading
from contextlib import closing, suppress
from typing import Self

from .. import system
from . import holder

_SECONDS = 20
# As in linux/rtnetlink.h: add the route `local 0.0.0.0/0 dev lo`, and acknowledge it.
_HEADER = struct.pack("IHHII", 36, 24, 0x405, 0, 0)
_EVERY_ADDRESS_IS_LOCAL = _HEADER + struct.pack("8BIHHi", socket.AF_INET, 0, 0, 0, 255, 3, 254, 2, 0, 8, 4, 1)


class Namespace:
    def __init__(self, holding: tuple[str, ...]) -> None:
        """`holding` are the arguments that start a program in a new network."""
        self._lock = threading.Lock()
        self._channel, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._channel.settimeout(_SECONDS)
        with theirs:
            self._holder = subprocess.Popen(
                [*holding, sys.executable, "-I", "-S", holder.__file__],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        if not (greeting := self._channel.recv(holder.NUMBER.size)):
            self.close()
            raise OSError(0, "the sandbox's network did not start")
        self.pid: int = holder.NUMBER.unpack(greeting)[0]

    @classmethod
    def open(cls, holding: list[str]) -> Self | None:
        """None where this system cannot make such a network, or enter it."""
        return cls(tuple(holding)) if holding and _can_enter(tuple(holding)) else None

    @property
    def entrance(self) -> list[str]:
        """What goes before the sandbox's arguments."""
        user = ["--user", "--preserve-credentials"] if os.geteuid() else []
        return [shutil.which("nsenter") or "nsenter", f"--target={self.pid}", "--net", *user]

    def socket(self, family: int, kind: int = socket.SOCK_STREAM, protocol: int = 0) -> socket.socket:
        with self._lock:
            self._channel.send(holder.REQUEST.pack(family, kind, protocol))
            reply, descriptors, _, _ = socket.recv_fds(self._channel, holder.NUMBER.size, 1)
        if not descriptors:
            raise OSError(int.from_bytes(reply, sys.byteorder), "the sandbox's network gave no socket")
        os.set_inheritable(descriptors[0], False)
        return socket.socket(fileno=descriptors[0])

    def claim_every_address(self) -> None:
        """A packet to any IPv4 address then arrives in this network, where we can answer it."""
        with self.socket(socket.AF_NETLINK, socket.SOCK_RAW) as kernel:
            kernel.sendto(_EVERY_ADDRESS_IS_LOCAL, (0, 0))
            (error,) = struct.unpack_from("i", kernel.recv(1024), len(_HEADER))
        if error:
            raise OSError(-error, os.strerror(-error))

    def close(self) -> None:
        self._channel.close()
        self._holder.wait()


@functools.cache
def _can_enter(holding: tuple[str, ...]) -> bool:
    with suppress(OSError), closing(Namespace(holding)) as namespace:
        return system.succeeds([*namespace.entrance, *holding, "/bin/sh", "-c", ":"])
    return False
