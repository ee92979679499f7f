"""Keeps stdout for a protocol."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import BinaryIO


@contextmanager
def protocol_stdout() -> Iterator[BinaryIO]:
    """Yields the real stdout, to be flushed after each message. All else that is printed goes to stderr.

    That covers C libraries and child processes too, which write to descriptor 1.
    """
    sys.stdout.flush()
    real = os.dup(1)
    os.dup2(2, 1)
    protocol = os.fdopen(os.dup(real), "wb")
    try:
        with redirect_stdout(sys.stderr):
            yield protocol
    finally:
        # Text that a holder of the old `sys.stdout` left in its buffer must not reach the client.
        sys.stdout.flush()
        with suppress(BrokenPipeError):
            protocol.close()
        os.dup2(real, 1)
        os.close(real)
