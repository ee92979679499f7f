"""Takes the recorder's arguments as JSON and then a command, and ends with that command's exit code."""

import errno
import json
import os
import select
import signal
import socket
import sys
import time
from contextlib import suppress

from . import seccomp
from .recorder import NoRoom, Recorder

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_SETTLE_SECONDS = 0.02
_CANNOT_RUN = 126


def main() -> None:
    options, *command = sys.argv[1:]
    seccomp.libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    # We may read the memory of our descendants only, so an orphan must stay one.
    seccomp.libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    recorder = Recorder(**json.loads(options))
    child, listener = _start(command)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGIO):  # SIGIO comes when a lease is broken.
        signal.signal(number, signal.SIG_IGN)
    _serve(listener, recorder, os.pidfd_open(child))
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    # What the command has left running could not write a file without us, so a copy of us stays.
    if not _is_deserted(listener) and os.fork() == 0:
        _serve(listener, recorder)
    os._exit(code if code >= 0 else 128 - code)


def _start(command: list[str]) -> tuple[int, int]:
    """Returns the command's process id, and the descriptor on which its calls arrive."""
    ours, theirs = socket.socketpair()
    if (child := os.fork()) == 0:
        try:
            socket.send_fds(theirs, [b"."], [seccomp.install()])
            for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these.
                signal.signal(number, signal.SIG_DFL)
            os.execvpe(command[0], command, _environment())
        except OSError as error:
            print(f"Cannot trace {command[0]}: {error.strerror}.", file=sys.stderr, flush=True)
        os._exit(_CANNOT_RUN)
    theirs.close()
    listeners = socket.recv_fds(ours, 1, 1)[1]
    if not listeners:
        sys.exit(_CANNOT_RUN)
    return child, listeners[0]


def _environment() -> dict[bytes, bytes]:
    """The environment that we were started with. Python's own copy may have gained a locale."""
    with open("/proc/self/environ", "rb") as file:
        pairs = [entry.partition(b"=") for entry in file.read().split(b"\0")]
    return {name: value for name, _, value in pairs if name}


def _serve(listener: int, recorder: Recorder, *ending: int) -> None:
    """Until a descriptor of `ending` is ready, or no traced process is left."""
    poll = select.poll()
    for descriptor in (listener, *ending):
        poll.register(descriptor, select.POLLIN)
    due = 0.0
    while True:
        ready = poll.poll(_SETTLE_SECONDS * 1000 if recorder.is_busy else None)
        is_over = bool(ready) and ready != [(listener, select.POLLIN)]
        if is_over or time.monotonic() > due:
            with suppress(OSError):  # The log's disk may be full.
                recorder.settle()
            due = time.monotonic() + _SETTLE_SECONDS
        if is_over:
            return
        if ready:
            with suppress(OSError):  # The thread may be killed at any moment.
                _answer(seccomp.Call(listener), recorder)


def _answer(call: seccomp.Call, recorder: Recorder) -> None:
    try:
        recorder.before(call)
    except (NoRoom, OSError):
        call.answer(errno.EDQUOT)
    else:
        call.answer()


def _is_deserted(listener: int) -> bool:
    poll = select.poll()
    poll.register(listener, select.POLLHUP)
    return bool(poll.poll(0))
