"""Hears of the system calls that change files, by seccomp's user notification. See seccomp_unotify(2).

It needs Linux 5.5 on x86-64 or ARM64. Only x86-64 has been run.
"""

import ctypes
import errno
import fcntl
import os
import struct

# A call's name, its number on x86-64 and on ARM64, and its arguments, each as one letter:
# d a folder's descriptor, p a path, f a path whose last link is followed, o the flags of `open`, - another.
_CALLS = (
    ("open", 2, None, "fo"),
    ("creat", 85, None, "f"),
    ("openat", 257, 56, "dfo"),
    ("openat2", 437, 437, "df"),
    ("truncate", 76, 45, "f"),
    ("unlink", 87, None, "p"),
    ("unlinkat", 263, 35, "dp"),
    ("rename", 82, None, "pp"),
    ("renameat", 264, 38, "dpdp"),
    ("renameat2", 316, 276, "dpdp"),
    ("link", 86, None, "pp"),
    ("linkat", 265, 37, "dpdp"),
    ("symlink", 88, None, "-p"),
    ("symlinkat", 266, 36, "-dp"),
    ("mkdir", 83, None, "p"),
    ("mkdirat", 258, 34, "dp"),
)
MACHINES = {"x86_64": (0xC000003E, 317), "aarch64": (0xC00000B7, 277)}
"""Each architecture's AUDIT_ARCH value, and its number for the `seccomp` call."""
_IO_URING_SETUP = 425
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_ALLOW, _NOTIFY, _FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
_SET_MODE_FILTER, _NEW_LISTENER, _WAIT_KILLABLE = 1, 8, 32
_RECEIVE, _SEND, _CONTINUE = 0xC0502100, 0xC0182101, 1
_PR_SET_NO_NEW_PRIVS, _AT_FDCWD, _PATH_MAX, _MOST_LINKS = 38, -100, 4096, 40
_NOTIFICATION = struct.Struct("QIIiIQ6Q")

libc = ctypes.CDLL(None, use_errno=True)


def _calls() -> dict[int, tuple[str, str]]:
    is_arm = os.uname().machine == "aarch64"
    numbered = ((arm if is_arm else intel, name, kinds) for name, intel, arm, kinds in _CALLS)
    return {number: (name, kinds) for number, name, kinds in numbered if number is not None}


def _program(architecture: int) -> bytes:
    """The filter in classic BPF. A jump says how many instructions to skip if its test holds, and if not."""
    allow, notify = (_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _NOTIFY)
    code = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, architecture), allow, (_LOAD, 0, 0, 0)]
    # io_uring opens files without a system call. Programs do without it, as they must in containers.
    code += [(_IF_EQUAL, 0, 1, _IO_URING_SETUP), (_RETURN, 0, 0, _FAIL | errno.ENOSYS)]
    for number, (_, kinds) in _calls().items():
        body = [notify]
        if "o" in kinds:
            body = [(_LOAD, 0, 0, 16 + 8 * kinds.index("o")), (_IF_ANY_BIT, 0, 1, _WRITING), notify, allow]
        code += [(_IF_EQUAL, 0, len(body), number), *body]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in (*code, allow))


def install() -> int:
    """Filters the calling process and all that it starts. Returns the descriptor on which calls arrive."""
    architecture, seccomp = MACHINES[os.uname().machine]
    code = _program(architecture)
    buffer = ctypes.create_string_buffer(code)
    program = struct.pack("HP", len(code) // 8, ctypes.addressof(buffer))
    libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    # Since Linux 5.19, a signal need not interrupt a call that waits for our answer.
    for flags in (_NEW_LISTENER | _WAIT_KILLABLE, _NEW_LISTENER):
        if (listener := libc.syscall(seccomp, _SET_MODE_FILTER, flags, program)) >= 0:
            return int(listener)
    raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


class Opaque(Exception):
    """The process has made its memory unreadable, as agents for keys do."""


class Call:
    """The next call of a traced thread, which waits for our answer. Raises OSError if the thread died."""

    _known = _calls()

    def __init__(self, listener: int) -> None:
        received = bytearray(_NOTIFICATION.size)
        fcntl.ioctl(listener, _RECEIVE, received)
        self._id, self.thread, _, self.number, _, _, *self._arguments = _NOTIFICATION.unpack(received)
        self.name, self._kinds = self._known[self.number]
        self._listener = listener

    def answer(self, error: int = 0) -> None:
        """The call goes ahead, or fails with `error`."""
        fcntl.ioctl(
            self._listener, _SEND, struct.pack("QqiI", self._id, 0, -error, 0 if error else _CONTINUE)
        )

    def paths(self) -> list[str]:
        """The real paths that the call would change. Raises OSError if one leads nowhere."""
        if self.name == "openat2":  # Its flags lie in memory, where the filter cannot test them.
            flags = int.from_bytes(self._read(self._arguments[2], 8), "little")
            if not flags & _WRITING:
                return []
        found, folder = [], _AT_FDCWD
        for kind, value in zip(self._kinds, self._arguments, strict=False):
            if kind == "d":
                folder = ctypes.c_int(value).value
            elif kind in "pf":
                given = os.fsdecode(self._read(value, _PATH_MAX).partition(b"\0")[0])
                found.append(self._resolve(folder, given, follow=kind == "f"))
        return found

    @property
    def rename_flags(self) -> int:
        return int(self._arguments[4]) if self.name == "renameat2" else 0

    def as_seen(self, path: str) -> str:
        """How we reach an absolute path of the thread, which may have mounts of its own."""
        return f"/proc/{self.thread}/root{path}"

    def _read(self, address: int, size: int) -> bytes:
        try:
            memory = os.open(f"/proc/{self.thread}/mem", os.O_RDONLY)
        except PermissionError:
            raise Opaque from None
        try:
            return os.pread(memory, size, address)
        finally:
            os.close(memory)

    def _resolve(self, folder: int, path: str, *, follow: bool) -> str:
        start = f"/proc/{self.thread}/" + ("cwd" if folder == _AT_FDCWD else f"fd/{folder}")
        for _ in range(_MOST_LINKS):
            reached = self.as_seen(path) if path.startswith("/") else f"{start}/{path}"
            parent, _, name = reached.rstrip("/").rpartition("/")
            real = os.path.normpath(os.path.join(_real_folder(parent), name))
            if not (follow and os.path.islink(f"{parent}/{name}")):
                return real
            start, path = parent, os.readlink(f"{parent}/{name}")
        raise OSError(errno.ELOOP, path)


def _real_folder(path: str) -> str:
    folder = os.open(path, os.O_PATH | os.O_DIRECTORY)
    try:
        return os.readlink(f"/proc/self/fd/{folder}")
    finally:
        os.close(folder)


def may_be_in_call(thread: int, number: int) -> bool:
    """False if the thread has ended, or waits in another system call than `number`."""
    try:
        with open(f"/proc/{thread}/syscall") as state:
            return state.read().split()[0] in ("running", str(number))
    except OSError:
        return False
