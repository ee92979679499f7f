"""A program that keeps a private network alive, and hands out sockets that belong to it.

Its input is a Unix socket. It ends when that closes, and so with Mini Cursor.
This runs before every command, so it imports little, and nothing of ours.
"""

import _socket
import os
import struct

REQUEST = struct.Struct("3i")
"""The arguments of `socket`."""
NUMBER = struct.Struct("i")
"""A process id, an error number or a file descriptor."""


def main() -> None:
    channel = _socket.socket(fileno=0)
    channel.send(NUMBER.pack(os.getpid()))
    while request := channel.recv(REQUEST.size):
        try:
            made = _socket.socket(*REQUEST.unpack(request))
        except OSError as error:
            channel.send(NUMBER.pack(error.errno))
            continue
        descriptor = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, NUMBER.pack(made.fileno()))
        channel.sendmsg([NUMBER.pack(0)], [descriptor])
        made.close()


if __name__ == "__main__":
    main()
