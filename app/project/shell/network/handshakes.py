"""Sees whether each connection in a private network is refused or accepted.

A command's own error message often names no port.
"""

import ctypes
import socket
import struct
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from .namespace import Namespace
from .relay import Loop

# As in linux/filter.h.
_ATTACH_FILTER, _LOAD_WORD, _LOAD_BYTE, _IF_EQUAL, _RETURN = 26, 0x20, 0x30, 0x15, 0x06
_SEQUENCE, _FLAGS, _RESET_AND_ACK, _SYN_AND_ACK = 4, 13, 0x14, 0x12
_TCP_STARTS_AT = {socket.AF_INET: 20, socket.AF_INET6: 0}

Answered = Callable[[str, int, bool], None]
"""Takes the address and port that were called, and whether the connection was accepted."""


def watch_handshakes(namespace: Namespace, loop: Loop, answered: Answered) -> None:
    for family, start in _TCP_STARTS_AT.items():
        with suppress(OSError):  # IPv6 may be off, and AppArmor may forbid a raw socket.
            packets = namespace.socket(family, socket.SOCK_RAW, socket.IPPROTO_TCP)
            loop.watch(packets, partial(_read, packets, start, answered))
            _keep_only_answers(packets, start)


def _keep_only_answers(packets: socket.socket, start: int) -> None:
    """A refusal is a reset whose sequence number is 0."""
    steps = [
        (_LOAD_BYTE, 0, 0, start + _FLAGS),
        (_IF_EQUAL, 3, 0, _SYN_AND_ACK),
        (_IF_EQUAL, 0, 3, _RESET_AND_ACK),
        (_LOAD_WORD, 0, 0, start + _SEQUENCE),
        (_IF_EQUAL, 0, 1, 0),
        (_RETURN, 0, 0, start + _FLAGS + 1),
        (_RETURN, 0, 0, 0),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    packets.setsockopt(socket.SOL_SOCKET, _ATTACH_FILTER, program)


def _read(packets: socket.socket, start: int, answered: Answered) -> None:
    packet, sender = packets.recvfrom(start + _FLAGS + 1)
    answered(sender[0], int.from_bytes(packet[start : start + 2]), packet[-1] == _SYN_AND_ACK)
