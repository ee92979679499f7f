"""A program that confines itself with Landlock and seccomp, and then becomes the command.

    landlock_exec.py new|shared|none ABI ACCESS=PATH... -- COMMAND...
    landlock_exec.py hold -- COMMAND...

The first word is the command's network. `hold` only makes a new one, for other commands to share.
This runs before every command, so it imports little, and nothing of ours.
"""

import ctypes
import errno
import os
import signal
import stat
import struct
import sys

# The numbers are those of linux/landlock.h, linux/seccomp.h and the other headers of the kernel.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF, _IO_URING_SETUP = 444, 445, 446, 425
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE, _RESOLVE_UNIX = 1, 2, 4, 8, 1 << 14, 1 << 16
_MAKE_DEVICES = 1 << 6 | 1 << 11
_ALL_OF_ABI_3 = (1 << 15) - 1
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _RESOLVE_UNIX
_RIGHTS = {
    "LIST": _READ_DIR,
    "READ": _EXECUTE | _READ_FILE,
    "WRITE": _ALL_OF_ABI_3 & ~_MAKE_DEVICES,
    "CONNECT": _ALL_OF_ABI_3 & ~_MAKE_DEVICES | _RESOLVE_UNIX,
}
_ABSTRACT_SOCKETS_AND_SIGNALS = 0b11
_ABI_WITH_SCOPES, _ABI_WITH_UNIX_SOCKETS = 6, 9

_UNIX, _INET, _INET6, _NETLINK = 1, 2, 10, 16
_STREAM, _DATAGRAM, _SEQPACKET = 1, 2, 5
_NEW_USER, _NEW_NET = 0x10000000, 0x40000000
_SET_SECCOMP, _SET_NO_NEW_PRIVS, _SET_INTERFACE_FLAGS = 22, 38, 0x8914
_CAPABILITY_VERSION, _AMBIENT, _RAISE, _NET_RAW = 0x20080522, 47, 2, 13

MACHINES = {"x86_64": (0xC000003E, 41, 53), "aarch64": (0xC00000B7, 198, 199)}
"""The audit number of each architecture, and its numbers for `socket` and `socketpair`."""
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_CALL, _ARCHITECTURE, _FIRST_ARGUMENT, _SECOND_ARGUMENT = 0, 4, 16, 24
_ALLOW, _FAIL, _X32_CALLS = 0x7FFF0000, 0x50000, 0x40000000


def kernel_abi() -> int:
    """0 if the kernel has no Landlock, or it is switched off."""
    try:
        return _call("syscall", _CREATE_RULESET, 0, 0, 1)
    except OSError:
        return 0


def _call(function: str, *arguments: int | bytes) -> int:
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    result: int = getattr(ctypes.CDLL(None, use_errno=True), function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return result


def _enter_new_network() -> None:
    user, group = os.geteuid(), os.getegid()
    _call("unshare", _NEW_NET | (_NEW_USER if user else 0))
    if user:
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, text in maps.items():
            with open(f"/proc/self/{name}", "w") as file:  # noqa: PTH123
                file.write(text)
    loopback_up = struct.pack("16sH22x", b"lo", 1)
    _call("ioctl", _call("socket", _INET, _DATAGRAM | os.O_CLOEXEC, 0), _SET_INTERFACE_FLAGS, loopback_up)


def _keep_raw_sockets() -> None:
    """Only an ambient capability outlives `exec`."""
    sets = struct.pack("3I12x", *[1 << _NET_RAW] * 3)
    _call("capset", struct.pack("Ii", _CAPABILITY_VERSION, 0), sets)
    _call("prctl", _AMBIENT, _RAISE, _NET_RAW, 0, 0)


def _restrict_files(abi: int, grants: list[str]) -> None:
    handled = _ALL_OF_ABI_3 | (_RESOLVE_UNIX if abi >= _ABI_WITH_UNIX_SOCKETS else 0)
    scopes = _ABSTRACT_SOCKETS_AND_SIGNALS if abi >= _ABI_WITH_SCOPES else 0
    attributes = struct.pack("QQQ", handled, 0, scopes)
    ruleset = _call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    # Tools list the folders above a project, and a right on a folder holds for all that is in it.
    for grant in ("LIST=/", *grants):
        access, _, path = grant.partition("=")
        _grant(ruleset, path, _RIGHTS[access] & handled)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)


def _grant(ruleset: int, path: str, rights: int) -> None:
    """A link is not followed, since it may lead to something hidden."""
    try:
        place = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        mode = os.fstat(place).st_mode
    except OSError:
        return
    rights = rights if stat.S_ISDIR(mode) else rights & _FILE_RIGHTS
    _call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, place), 0)
    os.close(place)


def _restrict_sockets(abi: int, *, has_loopback: bool) -> None:
    """Landlock's own rules for TCP would miss UDP and MPTCP, so seccomp refuses the socket itself."""
    architecture, socket, socketpair = MACHINES[os.uname().machine]
    families = [_NETLINK, *((_INET, _INET6) if has_loopback else ())]
    # One of a pair of datagram sockets can send to any socket on disk.
    pairs = [_STREAM, _SEQPACKET]
    if abi >= _ABI_WITH_UNIX_SOCKETS:
        families.append(_UNIX)
        pairs.append(_DATAGRAM)
    unknown = [_step(_RETURN, _FAIL | errno.ENOSYS)]
    program = [
        _step(_LOAD, _ARCHITECTURE),
        _step(_IF_EQUAL, architecture, skip_if_true=1),
        *unknown,
        _step(_LOAD, _CALL),
        *_when(_IF_AT_LEAST, _X32_CALLS, unknown),
        *_when(_IF_EQUAL, _IO_URING_SETUP, unknown),  # io_uring opens sockets without a system call.
        *_when(_IF_EQUAL, socket, [_step(_LOAD, _FIRST_ARGUMENT), *_only(families)]),
        *_when(_IF_EQUAL, socketpair, [_step(_LOAD, _SECOND_ARGUMENT), _step(_AND, 0xF), *_only(pairs)]),
        _step(_RETURN, _ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(program))
    _call("prctl", _SET_SECCOMP, 2, struct.pack("HP", len(program), ctypes.addressof(code)), 0, 0)


def _step(operation: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", operation, skip_if_true, skip_if_false, value)


def _when(comparison: int, value: int, steps: list[bytes]) -> list[bytes]:
    return [_step(comparison, value, skip_if_false=len(steps)), *steps]


def _only(values: list[int]) -> list[bytes]:
    allowed = [step for value in values for step in _when(_IF_EQUAL, value, [_step(_RETURN, _ALLOW)])]
    return [*allowed, _step(_RETURN, _FAIL | errno.ENETUNREACH)]


def main(arguments: list[str]) -> None:
    end = arguments.index("--")
    (network, *rules), command = arguments[:end], arguments[end + 1 :]
    if network in ("new", "hold"):
        _enter_new_network()
    if network == "hold" and os.geteuid():
        _keep_raw_sockets()
    if network != "hold":
        abi = int(rules[0])
        _call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        _restrict_files(abi, rules[1:])
        _restrict_sockets(abi, has_loopback=network != "none")
        _call("capset", struct.pack("Ii", _CAPABILITY_VERSION, 0), bytes(24))
    # Python ignores these two signals, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(command[0], command)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except OSError as error:
        sys.exit(f"landlock: {error}")
